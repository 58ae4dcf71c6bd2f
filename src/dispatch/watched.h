/* The watch, which times one locked-in call in many. These take the op's lock themselves. */
#ifndef KPICK_DISPATCH_WATCHED_H
#define KPICK_DISPATCH_WATCHED_H

#include "dispatch/record.h"

/* For an op on a device: counts a call, and says whether to time it. */
bool watched_is_due(shape_record *record);

void watched_report(candidate *winner, sample taken);

#endif
