/* Running a call that is no trial: falling back when an impl declines, and reporting a failure.
 * Unless `may_block` is set, nothing here locks, allocates or logs. */
#ifndef KPICK_DISPATCH_SERVE_H
#define KPICK_DISPATCH_SERVE_H

#include "dispatch/record.h"

kpick_status serve_route(const route *way, void *args);

/* Deals with the nonzero code that `runner` returned: after a decline the others are tried, best
 * first. */
kpick_status serve_recover(candidate *runner, void *args, int code, bool may_block);

/* Reports a failure, and takes the impl out of this shape's races if it was at fault. */
kpick_status serve_failure(candidate *runner, int code, bool may_block);

/* The error for a shape that no impl can serve. */
kpick_status serve_refuse(const shape_record *record);

/* The error for a call that every impl declined. */
kpick_status serve_all_declined(const kpick_op *op, const int64_t *shape);

/* For a shape that a full op does not remember: the forced or default impl, then the others. */
kpick_status serve_unrecorded(kpick_op *op, const int64_t *shape, void *args);

/* NULL for lack of memory. Free it with free(). */
kpick_plan *serve_only_create(shape_record *record);

/* What that plan runs when no impl can serve. */
const kpick_target *serve_only_refusal(const kpick_plan *plan);

#endif
