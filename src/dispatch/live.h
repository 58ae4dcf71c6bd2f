/* Every call that does not go straight from a plan to an impl. */
#ifndef KPICK_DISPATCH_LIVE_H
#define KPICK_DISPATCH_LIVE_H

#include "dispatch/binding.h"

/* `bound` is the shape's binding, or NULL. */
kpick_status live_call(kpick_op *op, const int64_t *shape, const binding *bound, void *args,
                       void *stream);

/* Never runs a trial, locks, allocates or logs. */
kpick_status live_serve_only(const binding *bound, void *args, void *stream);

/* The run functions of the two kinds of plan's entries. Each returns a kpick_status. */
int live_enter(void *args, const kpick_launch *launch);
int live_enter_serve_only(void *args, const kpick_launch *launch);

#endif
