#include "evidence/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Neighbouring pairs share their noise, so errors come from the sums of this many blocks. */
enum { MOST_BLOCKS = 24 };

/* As in a race: a spike on every fourth sample counts in full, and rare ones are clipped. */
static const double CLIPPED_SHARE = 1.0 / 7;
static const double LEAST_HEADROOM = 0.02;

/* Standard errors by which clipping has favoured one impl. */
static const double SPIKES_SUSPECTED = 1.5;
static const double SPIKES_LIKELY = 2;
static const double SPIKES_SURE = 4.5;

static int compare_values(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_values(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
}

double sorted_quantile(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)round(share * (double)(count - 1))];
}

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

/* A pause adds the same time to whichever sample it hits, so both impls get the same headroom
 * over their medians. With a headroom each, one could keep the pauses that the other lost. */
static sample_pair find_ceilings(const sample_pair *pairs, size_t count, const double runs[2],
                                 double *scratch)
{
    double median[2], headroom_ns = 0;
    for (size_t side = 0; side < 2; side++) {
        sort_side(pairs, count, side, scratch);
        median[side] = sorted_quantile(scratch, count, 0.5);
        double over = sorted_quantile(scratch, count, 1 - CLIPPED_SHARE) - median[side];
        headroom_ns = fmax(headroom_ns, runs[side] * fmax(over, LEAST_HEADROOM * median[side]));
    }
    return (sample_pair){{median[0] + headroom_ns / runs[0], median[1] + headroom_ns / runs[1]}};
}

typedef struct {
    double mean[2];
    double gaps[MOST_BLOCKS]; /* each block's part in the error of the ratio's logarithm */
} block_sums;

static block_sums sum_blocks(const sample_pair *pairs, size_t count, size_t blocks,
                             sample_pair ceilings)
{
    block_sums sums = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < 2; side++)
            sums.mean[side] += fmin(pairs[i].ns[side], ceilings.ns[side]) / (double)count;
    for (size_t i = 0; i < count; i++)
        sums.gaps[i * blocks / count] += (fmin(pairs[i].ns[0], ceilings.ns[0]) / sums.mean[0] -
                                          fmin(pairs[i].ns[1], ceilings.ns[1]) / sums.mean[1]) /
                                         (double)count;
    return sums;
}

static double log_ratio(const block_sums *sums)
{
    return log(sums->mean[0] / sums->mean[1]);
}

/* Of the one's log_ratio less the other's. */
static double standard_error(const block_sums *one, const block_sums *other, size_t blocks)
{
    double squares = 0;
    for (size_t i = 0; i < blocks; i++)
        squares += (one->gaps[i] - other->gaps[i]) * (one->gaps[i] - other->gaps[i]);
    return sqrt(squares * (double)blocks / (double)(blocks - 1));
}

static ratio_estimate estimate_from(const block_sums *sums, size_t blocks, double z)
{
    double reach = student_t(z, blocks - 1) * standard_error(sums, &(block_sums){0}, blocks);
    return (ratio_estimate){.ns = {sums->mean[0], sums->mean[1]},
                            .low = exp(log_ratio(sums) - reach),
                            .high = exp(log_ratio(sums) + reach)};
}

/* Clipping is fair to pauses, which fall on both impls. If it takes more from one than chance
 * explains, those spikes are that impl's cost, and the plain means count. */
ratio_estimate estimate_ratio(const sample_pair *pairs, size_t count, const double runs[2],
                              double z, double *scratch)
{
    size_t blocks = count < MOST_BLOCKS ? count : MOST_BLOCKS;
    block_sums clipped_sums =
        sum_blocks(pairs, count, blocks, find_ceilings(pairs, count, runs, scratch));
    block_sums plain_sums = sum_blocks(pairs, count, blocks, (sample_pair){{INFINITY, INFINITY}});
    ratio_estimate clipped = estimate_from(&clipped_sums, blocks, z);
    ratio_estimate plain = estimate_from(&plain_sums, blocks, z);

    double favour = fabs(log_ratio(&plain_sums) - log_ratio(&clipped_sums));
    double error = standard_error(&plain_sums, &clipped_sums, blocks);
    if (favour > SPIKES_SURE * error)
        return plain;
    double plain_ratio = plain.ns[0] / plain.ns[1];
    clipped.spikes_in_doubt = favour > SPIKES_SUSPECTED * error &&
                              (plain_ratio < clipped.low || plain_ratio > clipped.high);
    if (favour > SPIKES_LIKELY * error) {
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
