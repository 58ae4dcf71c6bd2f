/* Takes a comparison's samples: one of each impl at a time, in an order that a coin decides. */
#ifndef KPICK_EVIDENCE_COMPARISON_PAIRS_H
#define KPICK_EVIDENCE_COMPARISON_PAIRS_H

#include "evidence/comparison_bench.h"
#include "evidence/statistics.h"

enum { MOST_PAIRS = 8192 };

/* Starts zeroed, but for `bench`. */
typedef struct {
    pair_bench *bench;
    uint64_t random;
    uint64_t start_ns;
    double timed_ns;         /* in all trials so far */
    uint32_t trials[2];      /* in a sample */
    double runs_in_trial[2]; /* the latest */
    double pair_ns;          /* undisturbed */
    size_t count;
    size_t lost;             /* pairs that the clock gave no time for */
    size_t stalled, checked; /* samples */
    sample_pair pairs[MOST_PAIRS];
    double scratch[MOST_PAIRS];
} pair_run;

/* Starts the clock, warms both up, and sizes their samples. */
kpick_status pairs_warm_up(pair_run *self, double budget_ns);

/* Adds to `count` or `lost`, unless the clock proves so coarse that all must start again. */
kpick_status pairs_take(pair_run *self);

double pairs_elapsed_ns(const pair_run *self);

#endif
