#include "evidence/statistics.h"

#include <math.h>

#include "support/quantile.h"

/* Neighbouring pairs share their noise, so errors come from the sums of this many blocks. */
enum { MOST_BLOCKS = 24 };

/* As in a race: a spike on every fourth sample counts in full, and rare ones are clipped. */
static const double CLIPPED_SHARE = 1.0 / 7;
static const double CLIPPED_IF_SHARED = 0.3;
static const double LEAST_HEADROOM = 0.02;
/* Past this, so many samples hold pauses that clipping cannot tell the work from them. */
static const double SWAMPING_HEADROOM = 0.5;

/* Standard errors by which clipping has favoured one impl. */
static const double SPIKES_SUSPECTED = 1.5;
static const double SPIKES_LIKELY = 2;
static const double SPIKES_SURE = 4.5;

double student_t(double z, size_t degrees)
{
    double n = (double)degrees;
    return sqrt(n * expm1(z * z * (n - 1.5) / ((n - 1) * (n - 1))));
}

static void sort_side(const sample_pair *pairs, size_t count, size_t side, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = pairs[i].ns[side];
    sort_values(scratch, count);
}

/* Whether both impls have about as many samples that are this far over their lowest tenths. */
static bool spikes_are_shared(const sample_pair *pairs, size_t count, const double runs[2],
                              const double base[2], double over_ns)
{
    double spikes[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < count; i++)
            spikes[side] += (pairs[i].ns[side] - base[side]) * runs[side] > over_ns;
    return fmin(spikes[0], spikes[1]) >= 2 &&
           fabs(spikes[0] - spikes[1]) <= SPIKES_LIKELY * sqrt(spikes[0] + spikes[1]);
}

/* A pause adds the same time to whichever sample it hits, so both impls get the same headroom
 * over their lowest tenths. With a headroom each, one could keep the pauses that the other lost. */
static sample_pair find_ceilings(const sample_pair *pairs, size_t count, const double runs[2],
                                 double *scratch, bool *is_swamped)
{
    double base[2], wide_ns = 0, narrow_ns = 0, least_ns = 0;
    for (size_t side = 0; side < 2; side++) {
        sort_side(pairs, count, side, scratch);
        base[side] = sorted_quantile(scratch, count, 0.1);
        double high = sorted_quantile(scratch, count, 1 - CLIPPED_SHARE);
        double lower = sorted_quantile(scratch, count, 1 - CLIPPED_IF_SHARED);
        wide_ns = fmax(wide_ns, runs[side] * (high - base[side]));
        narrow_ns = fmax(narrow_ns, runs[side] * (lower - base[side]));
        least_ns = fmax(least_ns, runs[side] * LEAST_HEADROOM * base[side]);
    }
    bool shared = spikes_are_shared(pairs, count, runs, base, wide_ns / 2);
    double headroom_ns = fmax(least_ns, shared ? narrow_ns : wide_ns);
    *is_swamped = headroom_ns > SWAMPING_HEADROOM * fmin(base[0] * runs[0], base[1] * runs[1]);
    return (sample_pair){{base[0] + headroom_ns / runs[0], base[1] + headroom_ns / runs[1]}};
}

typedef struct {
    size_t blocks;
    double mean[2];
    double errors[2][MOST_BLOCKS]; /* each block's part in the mean's error */
} block_sums;

static block_sums sum_blocks(const sample_pair *pairs, size_t count, sample_pair ceilings)
{
    block_sums sums = {.blocks = count < MOST_BLOCKS ? count : MOST_BLOCKS};
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < count; i++)
            sums.mean[side] += fmin(pairs[i].ns[side], ceilings.ns[side]) / (double)count;
        for (size_t i = 0; i < count; i++)
            sums.errors[side][i * sums.blocks / count] +=
                (fmin(pairs[i].ns[side], ceilings.ns[side]) - sums.mean[side]) / (double)count;
    }
    return sums;
}

/* Of two means, as a share of their product. */
static double covariance(const block_sums *sums, size_t one, size_t other)
{
    double sum = 0, blocks = (double)sums->blocks;
    for (size_t i = 0; i < sums->blocks; i++)
        sum += sums->errors[one][i] * sums->errors[other][i];
    return sum * blocks / (blocks - 1) / (sums->mean[one] * sums->mean[other]);
}

/* Fieller's interval: every R for which a t-test lets A - R B be zero. Unlike an error bar on the
 * ratio, it opens without bound when one stall is most of a mean. */
static ratio_estimate estimate_from(const block_sums *sums, double z)
{
    double t = student_t(z, sums->blocks - 1), ratio = sums->mean[0] / sums->mean[1];
    double of_a = 1 - t * t * covariance(sums, 0, 0), of_b = 1 - t * t * covariance(sums, 1, 1);
    double of_both = 1 - t * t * covariance(sums, 0, 1);
    double reach = of_both + sqrt(fmax(0, of_both * of_both - of_a * of_b));
    return (ratio_estimate){.ns = {sums->mean[0], sums->mean[1]},
                            .low = of_a > 0 ? ratio * of_a / reach : 0,
                            .high = of_b > 0 ? ratio * reach / of_b : HUGE_VAL};
}

/* By how many standard errors clipping took a larger share from one impl than from the other. */
static double favour_of_clipping(const block_sums *plain, const block_sums *clipped)
{
    double squares = 0, blocks = (double)plain->blocks;
    for (size_t i = 0; i < plain->blocks; i++) {
        double gap = (plain->errors[0][i] - clipped->errors[0][i]) / clipped->mean[0] -
                     (plain->errors[1][i] - clipped->errors[1][i]) / clipped->mean[1];
        squares += gap * gap;
    }
    double favour = fabs(plain->mean[0] / clipped->mean[0] - plain->mean[1] / clipped->mean[1]);
    return favour / fmax(1e-9, sqrt(squares * blocks / (blocks - 1)));
}

/* Clipping is fair to pauses, which fall on both impls. If it takes more from one than chance
 * explains, those spikes are that impl's cost, and the plain means count. */
ratio_estimate estimate_ratio(const sample_pair *pairs, size_t count, const double runs[2],
                              double z, double *scratch)
{
    bool is_swamped;
    sample_pair ceilings = find_ceilings(pairs, count, runs, scratch, &is_swamped);
    block_sums clipped_sums = sum_blocks(pairs, count, ceilings);
    block_sums plain_sums = sum_blocks(pairs, count, (sample_pair){{HUGE_VAL, HUGE_VAL}});
    ratio_estimate clipped = estimate_from(&clipped_sums, z);
    ratio_estimate plain = estimate_from(&plain_sums, z);

    double favour = favour_of_clipping(&plain_sums, &clipped_sums);
    double plain_ratio = clipped.plain_ratio = plain.plain_ratio = plain.ns[0] / plain.ns[1];
    if (favour > SPIKES_SURE)
        return plain;
    clipped.spikes_in_doubt =
        favour > SPIKES_SUSPECTED && (plain_ratio < clipped.low || plain_ratio > clipped.high);
    if (favour > SPIKES_LIKELY || is_swamped) {
        clipped.low = fmin(clipped.low, plain.low);
        clipped.high = fmax(clipped.high, plain.high);
    }
    return clipped;
}

double share_of_slow_samples(const sample_pair *pairs, size_t count, double *scratch)
{
    size_t slow = 0;
    for (size_t side = 0; side < 2; side++) {
        sort_side(pairs, count, side, scratch);
        for (size_t i = 0; i < count; i++)
            slow += scratch[i] > 1.25 * sorted_quantile(scratch, count, 0.25);
    }
    return (double)slow / (double)(2 * count);
}
