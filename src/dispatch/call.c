/* The hot path. */
#include <errno.h>

#include "dispatch/live.h"
#include "dispatch/serve.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Stands for the target when kpick has dealt with the whole call, and the code is its status. */
static const route finished = {0};

kpick_status kpick_call_recover(kpick_plan *plan, const kpick_target *ran, void *args, int code)
{
    if (!ran)
        return error_null("kpick_plan_call", "plan");
    candidate *runner = ((const route *)ran)->runner;
    if (!runner)
        return (kpick_status)code;
    call work = {.op = runner->record->op, .shape = ran->launch.shape, .args = args};
    work.may_block = !plan || plan == plan->binding->plan;
    work.error_number = errno;
    kpick_status status = serve_recover(&work, runner, (run_result){.code = code});
    errno = work.error_number;
    return status;
}

static kpick_status look_up_and_call(const char *function, kpick_op *op, const int64_t *shape,
                                     void *args, void *stream)
{
    kpick_status status = op_check_shape(function, op, shape);
    return status == KPICK_OK
               ? live_call(op, op->rank ? shape : NULL, binding_find(op, shape), args, stream)
               : status;
}

kpick_status kpick_call_on(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    return look_up_and_call(__func__, op, shape, args, stream);
}

kpick_status kpick_plan_call_on(kpick_plan *plan, void *args, void *stream)
{
    if (!plan)
        return error_null(__func__, "plan");
    const binding *bound = plan->binding;
    return plan == bound->plan ? live_call(bound->op, binding_shape(bound), bound, args, stream)
                               : live_serve_only(bound, args, stream);
}

__attribute__((cold, noinline)) static int
call_new_shape(void *args, kpick_op *op, const int64_t *shape, const kpick_target **ran)
{
    *ran = &finished.target;
    return (int)look_up_and_call("kpick_call", op, shape, args, NULL);
}

__attribute__((always_inline)) static inline int start_with_rank(void *args, kpick_op *op,
                                                                 const int64_t *shape,
                                                                 const kpick_target **ran,
                                                                 size_t rank)
{
    const kpick_plan *plan = table_find(&op->plans, shape, rank);
    if (UNLIKELY(!plan))
        return call_new_shape(args, op, shape, ran);
    const kpick_target *ready = atomic_load_explicit(&plan->ready, memory_order_acquire);
    *ran = ready;
    return kpick_target_run(ready, args);
}

/* Apart, so that the common ranks do not pay for the registers that its loops need. */
__attribute__((noinline)) static int start_any_rank(void *args, kpick_op *op, const int64_t *shape,
                                                    const kpick_target **ran)
{
    if (UNLIKELY(!op || (!shape && op->rank > 0)))
        return call_new_shape(args, op, shape, ran);
    if (op->rank == 0)
        return start_with_rank(args, op, shape, ran, 0);
    if (op->rank == 4)
        return start_with_rank(args, op, shape, ran, 4);
    return start_with_rank(args, op, shape, ran, op->rank);
}

__attribute__((aligned(64))) int kpick_call_start(void *args, kpick_op *op, const int64_t *shape,
                                                  const kpick_target **ran)
{
    if (UNLIKELY(!op || !shape))
        return start_any_rank(args, op, shape, ran);
    if (__builtin_expect(op->rank == 3, 1))
        return start_with_rank(args, op, shape, ran, 3);
    if (op->rank == 2)
        return start_with_rank(args, op, shape, ran, 2);
    if (op->rank == 1)
        return start_with_rank(args, op, shape, ran, 1);
    return start_any_rank(args, op, shape, ran);
}

kpick_status(kpick_call)(kpick_op *op, const int64_t *shape, void *args)
{
    return kpick_call_inline(op, shape, args);
}

kpick_status(kpick_plan_call)(kpick_plan *plan, void *args)
{
    return kpick_plan_call_inline(plan, args);
}
