/* An op's trials whose events have yet to be read. Later calls collect them, so that no call waits
 * for the device. All of these take the op's lock themselves. */
#ifndef KPICK_DISPATCH_PENDING_H
#define KPICK_DISPATCH_PENDING_H

#include "dispatch/trial.h"

/* A timer and a place in the list; NULL if either is lacking. Pass it on to one of the next two.
 * Adding takes over the hold on the runner's state. */
device_timer *pending_reserve(kpick_op *op);
void pending_add(const call *work, const assignment *task, device_timer *timer,
                 const trial_outcome *outcome);
void pending_cancel(kpick_op *op, device_timer *timer);

/* Gives `answer` the trials that have finished. Fails if the device is lost, or if one has run past
 * its deadline. Waits only if very many calls have queued behind one of a race, or of a watch that
 * the policy set. */
typedef void pending_answer(const assignment *task, const trial_outcome *outcome);
kpick_status pending_collect(call *work, pending_answer *answer);

/* For an op that is ending. */
void pending_destroy(kpick_op *op);

#endif
