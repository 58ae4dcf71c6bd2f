#include "race/tally.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How many runs after the early ones may still show that those were all stalled, and by what. */
enum { WITNESS_RUNS = 4 };
static const double WITNESS_GAP = 1.05;

static const double CALM_SHARE = 0.1;  /* of a sample's cost that a stall may add */
static const double UNEVEN_MEAN = 1.2; /* over the floor; a hypervisor's pauses add less */

bool tally_reserve(tally *samples, uint32_t count)
{
    if (count <= samples->capacity)
        return true;
    /* Many shapes are called only once. The others will need more than a few. */
    uint32_t capacity = count == 1 ? 2 : count < 8 ? 16 : 2 * count;
    double *costs = realloc(samples->costs, capacity * sizeof *costs);
    if (!costs)
        return false;
    samples->costs = costs;
    round_cost *by_round = realloc(samples->by_round, capacity * sizeof *by_round);
    if (!by_round)
        return false;
    samples->by_round = by_round;
    samples->capacity = capacity;
    return true;
}

static uint32_t count_below(const tally *samples, double cost)
{
    uint32_t low = 0, high = samples->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (samples->costs[middle] < cost)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void forget_early_if_all_above(tally *samples, double cost)
{
    for (uint32_t i = 0; i < samples->early_count; i++)
        if (samples->early[i].cost <= cost * WITNESS_GAP)
            return;

    for (uint32_t i = 0; i < samples->early_count; i++) {
        uint32_t at = count_below(samples, samples->early[i].cost);
        samples->count--;
        memmove(samples->costs + at, samples->costs + at + 1,
                (samples->count - at) * sizeof *samples->costs);
        samples->checked -= samples->early[i].checked;
        samples->calm -= samples->early[i].calm;
    }
    samples->early_count = 0;
}

void tally_add(tally *samples, sample taken, uint32_t run, uint32_t round)
{
    double cost = sample_cost(taken);
    bool checked = taken.quality != SAMPLE_UNCHECKED;
    bool calm = checked && taken.stalled_ns <= CALM_SHARE * cost;

    if (run < EARLY_RUNS)
        samples->early[samples->early_count++] = (struct early_sample){cost, checked, calm};
    else if (run < EARLY_RUNS + WITNESS_RUNS && cost > 0)
        forget_early_if_all_above(samples, cost);

    uint32_t at = samples->rounds++;
    for (; at > 0 && samples->by_round[at - 1].round > round; at--)
        samples->by_round[at] = samples->by_round[at - 1];
    samples->by_round[at] = (round_cost){cost, round};

    at = count_below(samples, cost);
    memmove(samples->costs + at + 1, samples->costs + at,
            (samples->count - at) * sizeof *samples->costs);
    samples->costs[at] = cost;
    samples->count++;
    samples->checked += checked;
    samples->calm += calm;
}

/* Lowers up to a seventh of the samples, the highest, to the next. A spike on every fourth call
 * always leaves one standing, and so keeps its whole weight; rare ones vanish. */
static void set_clipped_mean(summary *out)
{
    const double *costs = summary_costs(out);
    uint32_t count = out->count;
    uint32_t clipped = count < 11 ? 0 : (count - 11) / 7;
    double ceiling = out->ceiling = costs[count - 1 - clipped];
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < count; i++) {
        double excess = (costs[i] < ceiling ? costs[i] : ceiling) - out->floor;
        sum += excess;
        squares += excess * excess;
    }
    double variance = count > 1 ? (squares - sum * sum / count) / (count - 1) : 0;
    out->mean = out->floor + sum / count;
    out->error = variance > 0 ? sqrt(variance * count) / (count - clipped) : 0;
}

static uint32_t count_doubted(const tally *samples, clock_doubts doubts)
{
    /* A coarse clock reads zero only for runs shorter than its step. */
    uint32_t zeros = count_below(samples, DBL_MIN), others = samples->count - zeros;
    bool clock_stuck =
        others > 0 && 4 * others >= zeros && samples->costs[zeros] > 2.5 * doubts.shortest_ns;
    /* A step back that makes a short run's time negative only shortens a long run's. */
    double shortened = fmin(0.8, 1.5 * doubts.backward_share) * samples->count;
    return clock_stuck && zeros > shortened ? zeros : (uint32_t)shortened;
}

summary tally_summary(const tally *samples, clock_doubts doubts)
{
    summary out = {.samples = samples};
    if (samples->count == 0)
        return out;
    out.doubted = count_doubted(samples, doubts);
    uint32_t count = out.count = samples->count - out.doubted;
    const double *costs = summary_costs(&out);

    out.checked = 2 * samples->checked > samples->count;
    out.calm = samples->calm == samples->count;
    out.floor = costs[(count + 4) / 8];
    set_clipped_mean(&out);

    double median = costs[(count - 1) / 2];
    double often = costs[count - (count < 3 ? count : count < 15 ? 2 : count / 5)];
    out.spread = out.floor > 0 ? median / out.floor - 1 : 1;
    out.uneven = out.checked && out.mean > UNEVEN_MEAN * out.floor;
    out.spiky = out.uneven && often > UNEVEN_MEAN * out.floor;
    out.estimate = out.spiky ? out.mean : out.checked ? median : costs[(count - 1) / 4];
    if (out.estimate == 0)
        out.estimate = out.mean;
    return out;
}

void tally_free(tally *samples)
{
    free(samples->costs);
    free(samples->by_round);
    *samples = (tally){0};
}
