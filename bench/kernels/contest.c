#include "kernels/contest.h"

#include <stdio.h>

#include "support/targets.h"

op_pair op_pair_create(kpick_context *context,
                       kpick_status (*create)(kpick_context *context, kpick_op **out),
                       const bundled_impl *native_reference)
{
    op_pair pair;
    require(create(context, &pair.ours));
    char name[KPICK_MAX_NAME];
    snprintf(name, sizeof name, "native %s", kpick_op_name(pair.ours));
    kpick_op_desc op = {sizeof op, .name = name, .rank = kpick_op_rank(pair.ours)};
    kpick_impl_desc impl = {sizeof impl, .name = "reference", .run = native_reference->run};
    require(kpick_op_create(context, &op, &pair.native));
    require(kpick_op_add(pair.native, &impl));
    return pair;
}

static void call_plan(void *untyped)
{
    const planned_call *call = untyped;
    kpick_status status = kpick_plan_call(call->plan, call->args);
    if (status != KPICK_OK)
        require(status);
}

contender tuned_contender(kpick_op *op, const int64_t *shape, void *args, planned_call *call)
{
    require(kpick_tune(op, shape, args));
    /* A provisional verdict would otherwise go on racing while it is timed. */
    require(kpick_plan_get_serve_only(op, shape, &call->plan));
    call->args = args;
    return (contender){.name = kpick_winner(op, shape), .run = call_plan, .user = call};
}
