/* A live call that is timed too: running it, and giving its sample to the race or the watch. */
#ifndef KPICK_DISPATCH_TRIAL_H
#define KPICK_DISPATCH_TRIAL_H

#include "dispatch/serve.h"

typedef struct {
    candidate *runner;
    bool for_watch; /* else it is this trial of the record's live race: */
    race_trial trial;
    uint32_t opening;

    /* How to time it, copied under the op's lock. */
    timing method;
    bool check_threads;
    bool marks;
    double scale; /* from the exact shape to its bucket */
    uint64_t timeout_ns;
} assignment;

/* Needs the op's lock. */
assignment trial_assign(candidate *runner);

typedef struct {
    char text[2 * KPICK_MAX_NAME + KPICK_MAX_RANK * 22 + 32];
} trial_label;

/* For an op on a device. The run points into `label`. */
device_run trial_on_device(const call *work, const assignment *task, const kpick_target *target,
                           trial_label *label);

run_result trial_on_host(const call *work, const assignment *task, const kpick_target *target);

/* Does the call's work. By events, `timer` is from pending_reserve, and is taken over. */
kpick_status trial_run(call *work, assignment *task, device_timer *timer);

typedef struct {
    run_result result;
    bool served; /* by this impl, or by another after it declined */
    bool nested; /* it held other ops' trials */
} trial_outcome;

/* Hold no lock. */
void trial_report(const assignment *task, const trial_outcome *outcome);

#endif
