/* Where the runs of kpick_tune and kpick_compare happen: on scratch arguments, with states of their
 * own for impls that calls have not prepared. It changes no record, so it works as well in a child
 * process. */
#ifndef KPICK_DISPATCH_WORKBENCH_H
#define KPICK_DISPATCH_WORKBENCH_H

#include "dispatch/prepare.h"
#include "dispatch/trial.h"
#include "measure/batch.h"

typedef enum {
    BENCH_MEASURE,
    BENCH_RUN_REFERENCE, /* once, keeping its outputs */
    BENCH_CHECK,         /* once, comparing them */
} bench_task;

/* These two cross a process boundary as they are. */

typedef struct {
    bench_task task;
    assignment how;
} bench_request;

typedef struct {
    run_result result;
    bool nested;
    bool start_again; /* the clock has proved too coarse for the samples so far */
    double prepare_ns;
    char mismatch[KPICK_MAX_NAME + 1];
} bench_reply;

typedef struct {
    call *work;
    batcher trials;
    struct bench_slot *slots; /* by the impl's index */
    uint32_t slot_count;
    verifier *checks;
    bool ran;
} workbench;

workbench workbench_start(call *work);

bench_reply workbench_run(workbench *bench, const bench_request *request);

/* Resets the arguments, hands the states of impls still in question to the record, and releases the
 * rest. `status` is how the runs ended: after a timeout the record gets every state. With no record
 * the states are abandoned. */
void workbench_end(workbench *bench, shape_record *record, kpick_status status);

#endif
