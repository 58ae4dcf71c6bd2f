/* What a worker is doing, in memory that its parent can still read after a crash. */
#ifndef KPICK_CLI_WORKSHOP_WORKER_STATE_H
#define KPICK_CLI_WORKSHOP_WORKER_STATE_H

#include <stdatomic.h>

#include "cli/base/command.h"
#include "cli/base/progress.h"
#include "cli/base/records.h"

/* Starts zeroed. While the worker runs, the parent reads only the atomic fields. */
typedef struct {
    _Atomic uint64_t steps;       /* each has a deadline of its own */
    atomic_bool is_short;         /* this one is a trial, and not the impl's first */
    _Atomic uint64_t patience_ns; /* if not 0, its deadline is no longer */
    bool is_point;                /* the impl is one that a search is trying */
    uint64_t trials;
    case_key current;              /* "" between cases */
    char impl[KPICK_MAX_NAME + 1]; /* "" outside any impl */
    char step[64];                 /* outside any impl: "making its arguments" */
    char device[KPICK_MAX_NAME + 1];
    progress meter;
    bool lost_output; /* the library could not write the cache or a calibration */
    bool finished;
    bool needs_successor; /* it stopped early, after a fault or failure that it has sent */
    exit_status status;
    char failure[1400];
} worker_state;

/* Each says what comes next. `key` is a case_key's text, or "". */
void worker_step(worker_state *state, const char *key, const char *step);
void worker_trial(worker_state *state, const char *impl, bool first_run);

#endif
