/* Live mode: calls that are trials too, and the triggers that start them again. */
#ifndef KPICK_DISPATCH_LIVE_H
#define KPICK_DISPATCH_LIVE_H

#include "dispatch/serve.h"

/* With no record, the call is served with no race. */
kpick_status live_call(call *work, shape_record *record);

kpick_status live_call_bound(binding *bound, void *args, void *stream);

/* The run function of a binding's `entry` route. Returns a kpick_status. */
int live_enter(void *args, const kpick_launch *launch);

#endif
