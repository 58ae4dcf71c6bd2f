/* The statistics of a paired comparison. Pure: no clock, lock, file or allocation.
 *
 * The ratio is of means, with the slowest seventh of the samples clipped unless the spikes are
 * one impl's own. The interval is Fieller's, on 24 blocks of consecutive pairs, because
 * neighbours share their noise. Samples are judged at each doubling at 99.96%, and at the end at
 * 99.2%, so that the interval holds wherever the comparison stops. */
#ifndef KPICK_EVIDENCE_STATISTICS_H
#define KPICK_EVIDENCE_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

/* Student's t with the tail that `z` has in the normal; to about 1% from 5 degrees of freedom. */
double student_t(double z, size_t degrees);

/* One sample of each of two impls, taken back to back: the time of a run. */
typedef struct {
    double ns[2];
} sample_pair;

typedef struct {
    double ns[2];
    double low, high;     /* of ns[0] / ns[1] */
    double plain_ratio;   /* with nothing clipped */
    bool spikes_in_doubt; /* one impl's slow samples may be its own; more pairs would tell */
} ratio_estimate;

enum { LEAST_PAIRS = 6 };

/* Needs LEAST_PAIRS of positive times, in the order taken, and as many doubles of scratch. `runs`
 * are in each impl's samples. The interval reaches `z` standard deviations each way. */
ratio_estimate estimate_ratio(const sample_pair *pairs, size_t count, const double runs[2],
                              double z, double *scratch);

/* The share of samples that took a quarter longer than their impl's lower quartile. */
double share_of_slow_samples(const sample_pair *pairs, size_t count, double *scratch);

#endif
