#include "race/watch.h"

static const double DRIFT = 1.25; /* over the baseline */
static const double SPIKE = 3;
enum { HIGH_WINDOWS_FOR_DRIFT = 3, WINDOWS_IN_QUARTER = 4, WINDOWS_IN_PERIOD = 16 };

watch watch_start(double estimate_ns, double surcharge_ns, double slack_ns)
{
    return (watch){
        .baseline_ns = estimate_ns > surcharge_ns ? estimate_ns - surcharge_ns : 0,
        .surcharge_ns = surcharge_ns,
        .slack_ns = slack_ns,
    };
}

static void note_spike(watch *state, double excess_ns)
{
    double *largest = state->largest_spikes_ns;
    state->spike_sum_ns += excess_ns;
    state->spiked_quarters |= 1U << state->windows / WINDOWS_IN_QUARTER;
    if (excess_ns > largest[1])
        largest[1] = excess_ns;
    if (largest[1] > largest[0]) {
        largest[1] = largest[0];
        largest[0] = excess_ns;
    }
}

/* Spikes are the winner's own if they come all through the period, with no stall behind them, and
 * still matter without the two largest. */
static bool period_shows_spikes(watch *state)
{
    double sum_ns = state->spike_sum_ns - state->largest_spikes_ns[0] - state->largest_spikes_ns[1];
    double per_call_ns = sum_ns / (WINDOWS_IN_PERIOD * WATCH_WINDOW);
    bool found = state->spiked_quarters == 0xF &&
                 per_call_ns > 2 * state->surcharge_ns + (DRIFT - 1) * state->baseline_ns;
    if (found)
        state->surcharge_ns = per_call_ns;
    state->windows = 0;
    state->spiked_quarters = 0;
    state->spike_sum_ns = state->largest_spikes_ns[0] = state->largest_spikes_ns[1] = 0;
    return found;
}

bool watch_add(watch *state, sample taken)
{
    if (!sample_is_possible(taken))
        return false;
    double cost = sample_cost(taken);
    if (taken.quality != SAMPLE_UNCHECKED && state->baseline_ns > 0 &&
        cost > SPIKE * state->baseline_ns + state->slack_ns)
        note_spike(state, cost - state->baseline_ns);

    uint32_t at = state->filled++;
    for (; at > 0 && state->window[at - 1] > cost; at--)
        state->window[at] = state->window[at - 1];
    state->window[at] = cost;
    if (state->filled < WATCH_WINDOW)
        return false;
    state->filled = 0;

    /* Load slows some calls; drift slows even the fastest. */
    bool high = state->window[1] > DRIFT * state->baseline_ns + state->slack_ns;
    state->high_windows = high && state->baseline_ns > 0 ? state->high_windows + 1 : 0;

    /* A baseline taken under load would hide later drift, so it follows the winner down. */
    double upper_quartile = state->window[3 * WATCH_WINDOW / 4];
    if (state->baseline_ns == 0 || upper_quartile * DRIFT < state->baseline_ns)
        state->baseline_ns = upper_quartile;

    if (state->high_windows >= HIGH_WINDOWS_FOR_DRIFT)
        return true;
    return ++state->windows == WINDOWS_IN_PERIOD && period_shows_spikes(state);
}
