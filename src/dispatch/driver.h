/* The one driver of trials, for live calls, kpick_tune and collective ops: it chooses the next
 * run, and for a call it runs it too. */
#ifndef KPICK_DISPATCH_DRIVER_H
#define KPICK_DISPATCH_DRIVER_H

#include "dispatch/answer.h"

/* Needs the op's lock. Fills in the task on RACE_RUN. */
race_step driver_next_trial(const call *work, lineup *field, assignment *task);

typedef struct {
    bool for_watch;
    bool races_now;   /* whatever the model advises, and it runs nothing but trials */
    double budget_ns; /* of a race that it begins */
    bool ran;         /* set if an impl has done the call's work, or failed at it */
    bool is_own;      /* set if the status is that impl's, and no trouble of kpick's */
} driver_step;

/* For a call that has no locked-in impl, or whose trigger is due. If nothing ran, look again. Hold
 * no lock. */
kpick_status driver_call(call *work, shape_record *record, driver_step *step);

#endif
