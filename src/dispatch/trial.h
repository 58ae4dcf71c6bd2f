/* One timed run of an impl, as the call's own work. */
#ifndef KPICK_DISPATCH_TRIAL_H
#define KPICK_DISPATCH_TRIAL_H

#include "dispatch/serve.h"
#include "model/advice.h"

typedef struct {
    candidate *runner;
    enum {
        FOR_NOBODY, /* it only serves; a timer may still tell when its state is free */
        FOR_RACE,
        FOR_MODEL,
        FOR_WATCH,
        FOR_BENCH, /* a check or a comparison in kpick_tune or kpick_compare */
    } purpose;
    lineup *field; /* of the race, while the record's opening is this one: */
    uint32_t opening;
    race_trial trial;
    bool is_challenge;
    uint32_t run; /* in its block */
    advice advised;

    /* How to time it, copied under the op's lock. */
    timing method;
    bool check_threads;
    bool marks;
    bool is_counted;  /* the policy has exact counts */
    double scale;     /* from the exact shape to its bucket */
    double budget_ns; /* of kpick_tune */
    uint64_t timeout_ns;
} assignment;

typedef struct {
    run_result result;
    bool served;      /* by this impl, or by another after it declined */
    bool nested;      /* it held other ops' trials */
    bool is_at_fault; /* as a collective op's ranks have agreed */
    double prepare_ns;
    double toll_ns; /* of the reference's run, if the impl was being checked */
} trial_outcome;

/* For nobody, as yet. Needs the op's lock. */
assignment trial_assign(const call *work, candidate *runner);

typedef struct {
    char text[2 * KPICK_MAX_NAME + KPICK_MAX_RANK * 22 + 32];
} trial_label;

/* For an op on a device. The run points into `label`. */
device_run trial_on_device(const call *work, const assignment *task, const kpick_target *target,
                           trial_label *label);

run_result trial_on_host(const call *work, const assignment *task, const kpick_target *target);

/* The caller holds the runner's state. With a timer, the sample is the timer's to give. */
trial_outcome trial_run(call *work, const assignment *task, device_timer *timer);

/* A trial that held other ops' trials would be charged for their slow impls. Take a mark before the
 * run, and ask after it. */
uint64_t trial_mark(void);
bool trial_was_nested(uint64_t mark);

#endif
