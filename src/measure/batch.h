/* Startup mode's trials: runs that are too short for the clock are timed many at a time. */
#ifndef KPICK_MEASURE_BATCH_H
#define KPICK_MEASURE_BATCH_H

#include <kpick/kpick.h>

#include "measure/stopwatch.h"
#include "race/steps.h"

/* What the trials of one race have in common. */
typedef struct {
    host_clock *clock;
    void *args;
    void (*reset)(void *args, const int64_t *shape, void *user); /* may be NULL */
    void *reset_user;
    double tick_ns; /* the clock's step, as far as is known */
    double blur_ns; /* the error of an interval, from a calibration; 0 without one */
    clock_steps steps;
    uint64_t shortest_ns; /* of the intervals so far */
    uint64_t random;
    bool missed_a_run;
    bool is_coarse;
    bool start_again; /* set once, if the samples so far prove too coarse; the caller clears it */
} batcher;

/* What is learnt about one impl. Starts zeroed. */
typedef struct {
    uint32_t runs;
    uint32_t intervals;
    uint64_t latest_ns;
    bool invisible; /* no batch of it moves the clock */
    bool was_stalled;
} batch_size;

batcher batcher_start(host_clock *clock, void *args);

/* Runs one trial, again in larger batches while it is too short. Returns the impl's code, and
 * with 0 the sample. */
int batch_run(batcher *trials, batch_size *size, const kpick_target *target, sample *taken);

#endif
