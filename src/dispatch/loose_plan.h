/* Plans for shapes that a full op does not remember. Each is the caller's alone, has no binding,
 * and calls as kpick_call does. These take the op's lock themselves. */
#ifndef KPICK_DISPATCH_LOOSE_PLAN_H
#define KPICK_DISPATCH_LOOSE_PLAN_H

#include "dispatch/op.h"

kpick_status loose_plan_create(kpick_op *op, const int64_t *shape, kpick_plan **out);

kpick_status loose_plan_call(const kpick_plan *plan, void *args, void *stream);

void loose_plan_destroy(kpick_plan *plan);

/* Those never released, for an op that is ending. */
void loose_plans_destroy(kpick_op *op);

#endif
