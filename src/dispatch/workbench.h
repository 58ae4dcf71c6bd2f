/* Where the runs of kpick_tune and kpick_compare happen: on scratch arguments, in batches. It
 * decides nothing, so it works as well in a child process. */
#ifndef KPICK_DISPATCH_WORKBENCH_H
#define KPICK_DISPATCH_WORKBENCH_H

#include "dispatch/trial.h"
#include "measure/batch.h"

enum { WORKBENCH_MOST_INTERVALS = 16 }; /* in a sample of runs that cannot be batched */

typedef enum {
    BENCH_MEASURE,
    BENCH_PREPARE,       /* and no more */
    BENCH_RUN_REFERENCE, /* once, keeping its outputs */
    BENCH_CHECK,         /* once, comparing them */
} bench_task;

/* These two cross a process boundary as they are. */

typedef struct {
    bench_task task;
    assignment how;
} bench_request;

typedef struct {
    trial_outcome outcome;
    bool start_again; /* the clock has proved too coarse for the samples so far */
    char mismatch[KPICK_MAX_NAME + 1];
} bench_reply;

typedef struct {
    call *work;
    batcher trials;
    batch_size *sizes; /* by the impl's index */
    uint32_t size_count;
    verifier *checks;
    bool ran;
} workbench;

workbench workbench_start(call *work);

bench_reply workbench_run(workbench *bench, const bench_request *request);

/* In place of BENCH_RUN_REFERENCE, where that ran on another bench. */
kpick_status workbench_expect(workbench *bench, const workbench *trusted);

/* Resets the arguments, unless `status`, which is how the runs ended, forbids that. */
void workbench_end(workbench *bench, kpick_status status);

#endif
