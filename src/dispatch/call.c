/* The hot path, and plans. */
#include "dispatch/serve.h"
#include "support/error.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

__attribute__((cold, noinline)) static kpick_status recover(const kpick_target *target, void *args,
                                                            int code, bool may_block)
{
    candidate *runner = ((const route *)target)->runner;
    return runner ? serve_recover(runner, args, code, may_block) : (kpick_status)code;
}

kpick_status kpick_plan_recover(kpick_plan *plan, const kpick_target *target, void *args, int code)
{
    if (!plan || !target)
        return error_null("kpick_plan_call", "plan");
    return recover(target, args, code, plan == plan->record->plan);
}

kpick_status(kpick_plan_call)(kpick_plan *plan, void *args)
{
    return kpick_plan_call_inline(plan, args);
}

__attribute__((cold, noinline)) static kpick_status call_new_shape(kpick_op *op,
                                                                   const int64_t *shape, void *args)
{
    kpick_status status = op_check_shape("kpick_call", op, shape);
    if (status != KPICK_OK)
        return status;
    /* Another thread may just have filled the op with this very shape. */
    if (op->is_full && !table_find(&op->plans, shape, op->rank))
        return serve_unrecorded(op, shape, args);
    shape_record *record;
    status = record_get(op, shape, &record);
    return status == KPICK_OK ? kpick_plan_call_inline(record->plan, args) : status;
}

__attribute__((always_inline)) static inline kpick_status
call_with_rank(kpick_op *op, const int64_t *shape, void *args, size_t rank)
{
    const kpick_plan *plan = table_find(&op->plans, shape, rank);
    if (UNLIKELY(!plan))
        return call_new_shape(op, shape, args);
    const kpick_target *target = atomic_load_explicit(&plan->ready, memory_order_acquire);
    int code = target->run(args, &target->launch);
    return UNLIKELY(code) ? recover(target, args, code, true) : KPICK_OK;
}

/* Apart, so that the common ranks do not pay for the registers that its loops need. */
__attribute__((noinline)) static kpick_status call_any_rank(kpick_op *op, const int64_t *shape,
                                                            void *args)
{
    if (UNLIKELY(!op || (!shape && op->rank > 0)))
        return call_new_shape(op, shape, args);
    if (op->rank == 0)
        return call_with_rank(op, shape, args, 0);
    if (op->rank == 4)
        return call_with_rank(op, shape, args, 4);
    return call_with_rank(op, shape, args, op->rank);
}

__attribute__((aligned(64))) kpick_status kpick_call(kpick_op *op, const int64_t *shape, void *args)
{
    if (UNLIKELY(!op || !shape))
        return call_any_rank(op, shape, args);
    if (__builtin_expect(op->rank == 3, 1))
        return call_with_rank(op, shape, args, 3);
    if (op->rank == 2)
        return call_with_rank(op, shape, args, 2);
    if (op->rank == 1)
        return call_with_rank(op, shape, args, 1);
    return call_any_rank(op, shape, args);
}

static kpick_status get_plan(const char *function, kpick_op *op, const int64_t *shape,
                             bool serve_only, kpick_plan **out)
{
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    shape_record *record = NULL;
    kpick_status status = op_check_shape(function, op, shape);
    if (status == KPICK_OK)
        status = record_get(op, shape, &record);
    if (status == KPICK_OK)
        status = record_lock(record);
    if (status != KPICK_OK)
        return status;

    if (serve_only && !record->serve_only) {
        record->serve_only = serve_only_create(record);
        record_publish(record);
    }
    kpick_plan *plan = serve_only ? record->serve_only : record->plan;
    if (!record_can_serve(record)) {
        status = serve_refuse(record);
    } else if (!plan) {
        status = error_no_memory("making a serve-only plan");
    } else {
        record->holds++;
        *out = plan;
    }
    pthread_mutex_unlock(op->lock);
    return status;
}

kpick_status kpick_plan_get(kpick_op *op, const int64_t *shape, kpick_plan **out)
{
    return get_plan(__func__, op, shape, false, out);
}

kpick_status kpick_plan_get_serve_only(kpick_op *op, const int64_t *shape, kpick_plan **out)
{
    return get_plan(__func__, op, shape, true, out);
}

void kpick_plan_release(kpick_plan *plan)
{
    if (plan)
        plan->record->holds--;
}
