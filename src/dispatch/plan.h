/* What keeps plans in step with their op. Hold no lock. */
#ifndef KPICK_DISPATCH_PLAN_H
#define KPICK_DISPATCH_PLAN_H

#include "dispatch/record.h"

/* As lookup_record to keep, with the impl that serves prepared. */
kpick_status lookup_ready(kpick_op *op, const int64_t *shape, shape_record **out);

/* After a change to the op, under its lock, which this gives up: marks its records stale, and
 * brings each whose plan is held up to date, since a serve-only plan cannot. */
void plans_follow_change(kpick_op *op);

#endif
