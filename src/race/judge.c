#include "race/judge.h"

#include <math.h>

/* The margins overlap, so that every true ratio can reach one verdict or the other. */
static const double SLOWER_MARGIN = 0.015;
static const double TIE_MARGIN = 0.0201;

/* Standard deviations of evidence. Where noise is wide, a race looks many times at a difference
 * that it can hardly see, and so must ask for more. */
static const double SURE_IN_QUIET = 3.2;
static const double SURE_IN_NOISE = 3.6;
static const double SURE_OF_MEANS = 4.0;
static const double LIKELY = 2.3;

static const double NOISY_SPREAD = 0.1;
static const double OWN_SPIKES = 1.4; /* how much further one mean is over its floor than another */

enum {
    SAMPLES_TO_SEE_SPIKES = 7, /* a spike on every fourth call is bound to be among them */
    SAMPLES_TO_DISMISS_LOWEST = 24,
    SAMPLES_TO_SETTLE_FOR_LIKELY = 64,
    SAMPLES_TO_LEAVE_EARLY = 4,
    SAMPLES_WITH_EXACT_COUNTS = 3,
};

/* How surely `high`'s costs exceed `low`'s plus `shift`, in standard deviations. This is a log-rank
 * test run from the slow end, which weighs each sample by the logarithm of its rank. Noise only
 * adds time, so the fastest samples say most; but when every call is longer than a time slice none
 * is clean, and then the order of all the others still tells. */
static double rank_score(const summary *low, const summary *high, double shift)
{
    const double *low_costs = summary_costs(low), *high_costs = summary_costs(high);
    uint32_t lows = low->count, highs = high->count;
    double surplus = 0, variance = 0;
    while (lows > 0 && highs > 0) {
        double share = (double)highs / (lows + highs);
        double top_low = low_costs[lows - 1], top_high = high_costs[highs - 1];
        uint32_t all = lows + highs, highs_before = highs;
        while (top_high >= top_low + shift && highs > 0 && high_costs[highs - 1] == top_high)
            highs--;
        while (top_high <= top_low + shift && lows > 0 && low_costs[lows - 1] == top_low)
            lows--;
        uint32_t taken = all - lows - highs;
        surplus += (highs_before - highs) - taken * share;
        variance += taken * share * (1 - share) * (all - taken) / (all - 1);
    }
    /* The usual variance is too small when one side has far fewer samples. */
    double least = 0.14 * (low->count < high->count ? low->count : high->count);
    return surplus / sqrt(variance > least ? variance : least);
}

/* The same question, asked only of samples from one round: a sign test. It sees through a clock
 * speed that wanders by more than the difference. */
static double round_score(const summary *low, const summary *high, double shift)
{
    const round_cost *lows = low->samples->by_round, *lows_end = lows + low->samples->rounds;
    const round_cost *highs = high->samples->by_round, *highs_end = highs + high->samples->rounds;
    int surplus = 0, pairs = 0;
    while (lows < lows_end && highs < highs_end) {
        uint32_t low_round = lows->round, high_round = highs->round;
        if (low_round == high_round) {
            surplus += (highs->cost > lows->cost + shift) - (highs->cost < lows->cost + shift);
            pairs++;
        }
        lows += low_round <= high_round;
        highs += high_round <= low_round;
    }
    return pairs ? surplus / sqrt(pairs) : 0;
}

/* Whether `high` surely costs more than `low` plus `shift` (sign 1), or surely less (sign -1). */
static bool is_shown(const summary *low, const summary *high, double shift, double sign)
{
    double by_rank = sign * rank_score(low, high, shift);
    bool noisy = low->spread > NOISY_SPREAD || high->spread > NOISY_SPREAD;
    return by_rank >= (noisy ? SURE_IN_NOISE : SURE_IN_QUIET) ||
           (by_rank > 0 && sign * round_score(low, high, shift) >= SURE_IN_NOISE);
}

/* The samples that are over the floor by about `spike_ns`. */
static double count_spikes(const summary *of, double spike_ns)
{
    const double *costs = summary_costs(of);
    uint32_t count = 0;
    for (uint32_t i = of->count; i-- > 0 && costs[i] > of->floor + spike_ns / 2;)
        count += costs[i] < of->floor + 4 * spike_ns;
    return count;
}

/* Pauses that the counter misses fall on every impl; an impl's own spikes, on it alone. */
static bool shares_its_spikes(const summary *one, const summary *other)
{
    if (!one->uneven)
        return false;
    double spike_ns = one->ceiling - one->floor;
    double own = count_spikes(one, spike_ns), theirs = count_spikes(other, spike_ns);
    double rate = (own + theirs) / (one->count + other->count);
    double error = sqrt(rate * (1 - rate) * (1.0 / one->count + 1.0 / other->count));
    return theirs >= 2 && own / one->count - theirs / other->count < SURE_OF_MEANS * error;
}

typedef struct {
    double mean, error;
} average;

/* Clipping would hide shared spikes in one impl and, by chance, leave them in the other. */
static average average_of(const summary *of, bool clipped)
{
    if (clipped)
        return (average){of->mean, of->error};
    const double *costs = summary_costs(of);
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < of->count; i++) {
        sum += costs[i];
        squares += costs[i] * costs[i];
    }
    double mean = sum / of->count;
    return (average){mean, sqrt(fmax(0, squares / of->count - mean * mean) / of->count)};
}

/* Whether `slow`'s mean is over `fast`'s by this many standard errors, and more than a tie. */
static bool mean_is_higher(const summary *fast, const summary *slow, double errors,
                           double resolution_ns)
{
    bool clipped = !shares_its_spikes(slow, fast);
    average low = average_of(fast, clipped), high = average_of(slow, clipped);
    return high.mean - low.mean * (1 + TIE_MARGIN) - resolution_ns >
           errors * hypot(low.error, high.error);
}

static bool can_trust_means(const summary *a, const summary *b)
{
    return a->checked && b->checked && a->count >= SAMPLES_TO_TRUST_MEANS &&
           b->count >= SAMPLES_TO_TRUST_MEANS;
}

static bool means_show_slower(const summary *fast, const summary *slow, double resolution_ns)
{
    return can_trust_means(fast, slow) && mean_is_higher(fast, slow, SURE_OF_MEANS, resolution_ns);
}

static bool has_spikes_of_its_own(const summary *one, const summary *other)
{
    return one->spiky && other->checked && !shares_its_spikes(one, other) &&
           one->mean * other->floor >= OWN_SPIKES * other->estimate * one->floor;
}

bool judge_prefers(const summary *challenger, const summary *leader)
{
    if (challenger->count == 0 || leader->count == 0)
        return challenger->count > 0;
    if (means_show_slower(challenger, leader, 0))
        return true;
    if (means_show_slower(leader, challenger, 0))
        return false;
    if (has_spikes_of_its_own(challenger, leader) || has_spikes_of_its_own(leader, challenger))
        return challenger->estimate < leader->estimate;
    return rank_score(challenger, leader, 0) > 0;
}

bool judge_is_behind(const summary *leader, const summary *rival)
{
    return rank_score(leader, rival, 2 * TIE_MARGIN * leader->floor) >= LIKELY;
}

/* So much slower, on evidence so clean, that more runs would only waste the caller's time. */
static bool is_hopeless(const summary *leader, const summary *rival, judge_terms terms)
{
    uint32_t needed = terms.exact_counts ? SAMPLES_WITH_EXACT_COUNTS : SAMPLES_TO_LEAVE_EARLY;
    if (!rival->calm || rival->count < needed)
        return false;
    return summary_costs(rival)[0] >
           (terms.exact_counts ? 1.5 : 64) * (leader->floor + terms.resolution_ns);
}

static bool ranks_show_slower(const summary *leader, const summary *rival, judge_terms terms)
{
    /* The fastest sample of all may be the first sign of the rival's true speed. */
    if (summary_costs(rival)[0] < summary_costs(leader)[0] &&
        rival->count < SAMPLES_TO_DISMISS_LOWEST)
        return false;
    /* With no trials left to show a tie, any lead that is shown will do. */
    double margin = terms.is_last && !terms.exact_counts ? 0 : SLOWER_MARGIN;
    return is_shown(leader, rival, margin * leader->floor + terms.resolution_ns, 1);
}

static bool is_tied(const summary *leader, const summary *rival, judge_terms terms)
{
    if (!terms.may_tie || leader->uneven || rival->uneven)
        return false;
    double margin_ns = TIE_MARGIN * leader->floor - terms.resolution_ns;
    return is_shown(leader, rival, margin_ns, -1) && is_shown(rival, leader, margin_ns, -1);
}

/* Samples move in whole steps, so this margin overlaps the one for being slower only if it is a
 * step wider. While a device's clocks rise, most samples are well over the floor, and so is their
 * 2%. */
static bool is_lost_in_the_steps(const summary *leader, const summary *rival, judge_terms terms)
{
    if (terms.step_ns == 0 || !terms.may_leave || leader->uneven || rival->uneven)
        return false;
    double usual_ns = leader->floor * (terms.is_last ? 1 + fmin(leader->spread, 2) : 1);
    double margin_ns = TIE_MARGIN * usual_ns + terms.resolution_ns + terms.step_ns;
    return is_shown(leader, rival, margin_ns, -1) && is_shown(rival, leader, margin_ns, -1);
}

/* Under heavy load with no evidence, proof may take hundreds more trials. It is cheaper to serve
 * the likely winner, and to race again later, when the load may have passed. */
static bool is_likely_slower(const summary *leader, const summary *rival, judge_terms terms)
{
    /* Rounds that agree show that the spread is a change of clock speed, and proof is near. */
    if (terms.step_ns > 0 && round_score(leader, rival, 0) >= SURE_IN_NOISE)
        return false;
    return !leader->checked && leader->spread > NOISY_SPREAD &&
           rival->count >= SAMPLES_TO_SETTLE_FOR_LIKELY && rank_score(leader, rival, 0) >= LIKELY;
}

/* Ranks favour the lower floor, but a caller pays the mean. */
static bool means_agree(const summary *leader, const summary *rival, judge_terms terms)
{
    if (!leader->checked || !rival->checked)
        return true;
    /* Spikes at random take longer to show, and the closer the rival, the smaller one that counts.
     */
    bool looks_longer = !terms.is_last && rival->floor < 8 * leader->floor;
    if (!terms.exact_counts &&
        leader->count < (looks_longer ? SAMPLES_TO_TRUST_MEANS : SAMPLES_TO_SEE_SPIKES))
        return false;
    if (can_trust_means(leader, rival) && shares_its_spikes(leader, rival))
        return !mean_is_higher(rival, leader, 1, 0);
    double highest = leader->mean + (leader->uneven ? 2 * leader->error : 0);
    double lowest = rival->mean - (rival->uneven ? 2 * rival->error : 0);
    return highest <= (lowest > rival->floor ? lowest : rival->floor);
}

rival_standing judge_rival(const summary *leader, const summary *rival, judge_terms terms)
{
    if (leader->count == 0 || rival->count == 0)
        return RIVAL_OPEN;

    if (means_show_slower(leader, rival, terms.resolution_ns))
        return RIVAL_SLOWER;
    if (terms.may_leave && is_tied(leader, rival, terms))
        return RIVAL_TIED;
    if (!is_hopeless(leader, rival, terms) &&
        !(terms.may_leave && ranks_show_slower(leader, rival, terms)))
        return is_lost_in_the_steps(leader, rival, terms) ? RIVAL_TIED
               : is_likely_slower(leader, rival, terms)   ? RIVAL_LIKELY_SLOWER
                                                          : RIVAL_OPEN;
    if (means_agree(leader, rival, terms))
        return RIVAL_SLOWER;
    bool only_the_leader_is_in_doubt =
        leader->count < SAMPLES_TO_TRUST_MEANS || leader->mean < rival->floor;
    return only_the_leader_is_in_doubt ? RIVAL_WAITING : RIVAL_OPEN;
}
