/* The hot path, and plans. */
#include "dispatch/bucket.h"
#include "dispatch/failure.h"
#include "dispatch/live.h"
#include "dispatch/loose_plan.h"
#include "dispatch/serve.h"
#include "dispatch/serve_only.h"
#include "support/text.h"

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
    return serve_recover(&work, runner, (run_result){.code = code});
}

/* For a full op. A bucket may still have a record to decide for the shape. */
static kpick_status call_unbound(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    call work = {.op = op, .shape = shape, .args = args, .stream = stream, .may_block = true};
    shape_record *record = NULL;
    kpick_status status =
        op->buckets ? bucket_find_record(op, shape, false, &record, &work.impls_seen) : KPICK_OK;
    return status == KPICK_OK ? live_call(&work, record) : status;
}

static kpick_status look_up_and_call(const char *function, kpick_op *op, const int64_t *shape,
                                     void *args, void *stream)
{
    kpick_status status = op_check_shape(function, op, shape);
    if (status != KPICK_OK)
        return status;
    /* In this order, since another thread may just be filling the op with this very shape. */
    bool is_full = op->is_full;
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    if (!plan && is_full)
        return call_unbound(op, shape, args, stream);
    binding *bound;
    status = binding_get(op, shape, &bound);
    return status == KPICK_OK ? live_call_bound(bound, args, stream) : status;
}

kpick_status kpick_call_on(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    return look_up_and_call(__func__, op, shape, args, stream);
}

kpick_status kpick_plan_call_on(kpick_plan *plan, void *args, void *stream)
{
    if (!plan)
        return error_null(__func__, "plan");
    if (!plan->binding)
        return loose_plan_call(plan, args, stream);
    return (plan == plan->binding->plan ? live_call_bound : serve_only_call)(plan->binding, args,
                                                                             stream);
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

static kpick_status get_plan(const char *function, kpick_op *op, const int64_t *shape,
                             bool serve_only, kpick_plan **out)
{
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    binding *bound = NULL;
    shape_record *record = NULL;
    kpick_status status = op_check_shape(function, op, shape);
    if (status == KPICK_OK && serve_only && op->is_collective)
        status = op_refuse_collective(op, "a serve-only plan");
    if (status == KPICK_OK && !serve_only && op->is_full &&
        !table_find(&op->plans, shape, op->rank))
        return loose_plan_create(op, shape, out);
    if (status == KPICK_OK)
        status = binding_get(op, shape, &bound);
    if (status == KPICK_OK)
        status = (serve_only ? binding_lock_ready : binding_lock)(bound, &record);
    if (status != KPICK_OK)
        return status;

    if (serve_only && !bound->serve_only) {
        bound->serve_only = serve_only_create(bound);
        binding_publish(bound);
    }
    kpick_plan *plan = serve_only ? bound->serve_only : bound->plan;
    /* The other ranks need this one to make the call, even if only to refuse it together. */
    if (!record_can_serve(record) && !op->is_collective) {
        status = refuse_shape(record, binding_shape(bound));
    } else if (serve_only && !record->server) {
        status = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: no impl could be prepared to serve it",
                           RECORD_LABEL(record));
    } else if (!plan) {
        status = error_no_memory("making a serve-only plan");
    } else {
        bound->holds++;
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
    if (plan && plan->binding)
        plan->binding->holds--;
    else if (plan)
        loose_plan_destroy(plan);
}
