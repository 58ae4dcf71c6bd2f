/* The watch on the hot path: a route to the winner that times one call in many. */
#ifndef KPICK_DISPATCH_WATCHED_H
#define KPICK_DISPATCH_WATCHED_H

#include "dispatch/record.h"

/* ---- These take the op's lock themselves. ---- */

/* For an op on a device: counts a call on the route, and says whether to time it. */
bool watched_is_due(const route *to_winner);

void watched_report(candidate *winner, sample taken);

/* ---- These need it. ---- */

/* Makes the op's countdowns, if it has none. False for lack of memory. */
bool watched_prepare_op(kpick_op *op);

/* The winner's route: direct if the op has no watch, or if memory for one is lacking. */
const route *watched_route(candidate *winner);

/* Forgets what the watch has seen of this winner. */
void watched_restart(candidate *winner);

#endif
