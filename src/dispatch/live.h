/* Live mode: calls that are trials too, and the triggers that start them again. */
#ifndef KPICK_DISPATCH_LIVE_H
#define KPICK_DISPATCH_LIVE_H

#include "dispatch/record.h"

kpick_status live_call(shape_record *record, void *args, void *stream);

/* The run function of a record's `entry` route. Returns a kpick_status. */
int live_enter(void *args, const kpick_launch *launch);

#endif
