#include "dispatch/glance.h"

#include <errno.h>

#include "dispatch/answer.h"
#include "dispatch/failure.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/store.h"
#include "dispatch/usage.h"

enum { MOST_IMPLS = 64 };

static bool op_allows(const kpick_op *op, const int64_t *shape)
{
    return op->is_used && op->rank && !op->device && !op->buckets && !op->check && !op->spaces &&
           !op->is_collective && !op->forced && !op->has_forcing_news &&
           op->impl_count <= MOST_IMPLS &&
           op->model_stamp == store_stamp(op, op->context->imports) &&
           op->rejections_stamp == store_stamp(op, op->context->news) && !store_may_have(op, shape);
}

/* Needs the lock. */
static bool is_first_call(const kpick_op *op, const int64_t *shape)
{
    return op->model.costs && !op->policy.active_trials &&
           !(op->policy.flags & KPICK_POLICY_FLUSH_CACHES) && index_tally(op, shape) == 0 &&
           !index_search(op, shape, NULL);
}

/* The shape gets its record after all, and the run is answered as any other. */
static kpick_status follow_up(call *work, const impl *ran, advice advised, run_result result)
{
    shape_record *record;
    if (lookup_record(work->op, work->shape, LOOKUP_TO_CALL, &record) != KPICK_OK)
        return result.code == KPICK_DECLINE ? KPICK_ERROR_NO_MEMORY
               : result.code                ? describe_failure(work->op, work->shape, ran, result)
                                            : KPICK_OK;
    candidate *runner = record_candidate_for(record, ran);
    assignment task = runner ? trial_assign(work, runner) : (assignment){0};
    task.purpose = work->op->context->frozen ? FOR_NOBODY : FOR_MODEL;
    task.advised = advised;
    pthread_mutex_unlock(work->op->lock);
    kpick_status status = runner        ? serve_recover(work, runner, result)
                          : result.code ? describe_failure(work->op, work->shape, ran, result)
                                        : KPICK_OK;
    if (runner)
        answer_task(&task, &(trial_outcome){result, .served = status == KPICK_OK});
    record_let_go(record);
    return status;
}

bool glance_call(call *work, kpick_status *status)
{
    kpick_op *op = work->op;
    kpick_context *context = op->context;
    if (!op_allows(op, work->shape))
        return false;
    pthread_mutex_lock(op->lock);
    bool is_first = is_first_call(op, work->shape);
    pthread_mutex_unlock(op->lock);
    if (!is_first)
        return false;

    const impl *supporters[MOST_IMPLS];
    prospect prospects[MOST_IMPLS];
    outlook shape = {.shape = work->shape, .prospects = prospects};
    uint32_t usual = 0;
    for (const impl *each = op->impls; each && shape.count < MOST_IMPLS; each = each->next) {
        supporters[shape.count] = each;
        prospects[shape.count] = (prospect){.guess.impl = each->index};
        bool serves = !each->is_known_wrong && impl_supports(op, each, work->shape);
        usual = serves && each == op->declared_default ? shape.count : usual;
        shape.count += serves;
    }
    if (shape.count < 2)
        return false;

    advice advised;
    pthread_mutex_lock(op->lock);
    bool is_enough = advise_at_a_glance(&op->model, &shape, context->frozen, &advised);
    const impl *runner = supporters[advised.runner];
    is_enough &= !runner->desc.prepare;
    bool is_news = is_enough && index_list(op, work->shape, op_max_shapes(op));
    if (is_enough) {
        ledger_earn(&op->model.account, advised.expected_ns, 0);
        index_set_tally(op, work->shape, 1);
    }
    pthread_mutex_unlock(op->lock);
    if (!is_enough)
        return false;
    if (is_news && context->shape_log)
        shape_log_add(context->shape_log, op->name, work->shape, op->rank, 0);

    kpick_target target = impl_target(runner, work->shape, NULL);
    run_result result = {0};
    errno = work->error_number;
    if (context->frozen)
        result.code = target.run(work->args, &target.launch);
    else
        result.taken = glance_at(&context->clock, &target, work->args, &result.code);
    work->error_number = errno;
    result.measured = result.code == 0 && !context->frozen;
    bool is_surprise =
        result.measured && advice_is_belied(advised, result.taken.elapsed_ns, op_slack_ns(op));
    *status = result.code || is_surprise ? follow_up(work, runner, advised, result) : KPICK_OK;
    if (*status == KPICK_OK)
        usage_count(op, CALL_PREDICTED,
                    outlook_is_sure_of(&shape, usual)
                        ? (float)(outlook_cost_ns(&shape, usual) - advised.expected_ns)
                        : 0);
    return true;
}
