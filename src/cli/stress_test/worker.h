/* A worker process, and the memory that it shares with the command. */
#ifndef KPICK_CLI_STRESS_TEST_WORKER_H
#define KPICK_CLI_STRESS_TEST_WORKER_H

#include <stdatomic.h>

#include "cli/stress_test/outcome.h"

enum { MAX_WORKERS = 1024 };

typedef struct {
    _Alignas(128) _Atomic uint64_t heartbeat; /* apart from other workers', which would slow it */
    char device[MAX_DEVICE_NAME];
    char clock[MAX_CLOCK_NAME];    /* of its first decision, or "" */
    char failure[MAX_FAILURE / 2]; /* why it gave up, or "" */
    atomic_bool finished;          /* it found no run left to take */
} worker_slot;

/* Plain fields are for the command to read once their writers have ended. A worker can be killed at
 * any point, so each record has a mark that is set last. */
typedef struct {
    _Atomic uint64_t ready_workers;
    _Atomic uint64_t taken_runs;
    _Atomic uint64_t finished_runs;
    _Atomic uint64_t wrong_picks;
    worker_slot workers[MAX_WORKERS];
    saved_pick saved[MAX_SAVED_PICKS];
    atomic_bool is_saved[MAX_SAVED_PICKS];
    stress_result results[]; /* by run; the verdict is the mark */
} stress_board;

typedef struct {
    const stress_settings *settings;
    const char *arch;
    const stress_rig *rig;
    stress_board *board;
    worker_slot *slot;
} worker_job;

/* A child's body, given a worker_job. Workers take runs as they come free, so that all of them
 * compete until the last few. */
int worker_main(void *argument);

#endif
