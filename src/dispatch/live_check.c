#include "dispatch/live_check.h"

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/shape.h"
#include "dispatch/states.h"
#include "dispatch/store.h"
#include "support/text.h"

void check_conclude(candidate *who, const int64_t *shape, const char *mismatch)
{
    /* Of states, so that checking many impls does not hold them all. */
    enum { MOST_KEPT = 8 };
    shape_record *record = who->record;
    pthread_mutex_lock(record->op->lock);
    if (*mismatch) {
        shape_apply(record, (shape_event){EVENT_REJECTED, who, .why = mismatch});
    } else if (candidate_is_open(who)) {
        candidate_vouch(who, shape);
        if (who->is_unchecked)
            shape_apply(record, (shape_event){EVENT_PASSED, .who = who});
        who->is_spare |= who->position >= MOST_KEPT && record->stage == SHAPE_RACING;
        binding *bound = binding_find(record->op, shape);
        if (bound && bound->record == record)
            binding_attach(bound, record, bound->impls_seen);
    }
    pthread_mutex_unlock(record->op->lock);
    if (!*mismatch)
        return;
    log_message(&record->op->context->log, KPICK_LOG_WARNING, "%s %s: impl \"%s\" is rejected: %s",
                RECORD_LABEL(record), who->impl->desc.name, mismatch);
    store_decision(record);
}

typedef struct {
    call *work;
    verifier *checks;
    char mismatch[KPICK_MAX_NAME + 1];
} checking;

static bool did_work(run_result result)
{
    return result.code == 0 && result.status == KPICK_OK;
}

/* On a device, this waits for it. */
static run_result run_once(call *work, const assignment *task)
{
    if (!call_hold(work, task->runner))
        return (run_result){.code = KPICK_DECLINE};
    run_result result = trial_run(work, task, NULL).result;
    if (result.status != KPICK_OK)
        state_pin(task->runner, SIZE_MAX);
    state_let_go(task->runner);
    return result;
}

static run_result run_and_compare(checking *state, const assignment *task, verifier_contents start)
{
    const kpick_device *device = state->work->op->device;
    run_result result = {.status = verifier_restore(state->checks, start)};
    if (result.status == KPICK_OK)
        result = run_once(state->work, task);
    bool on_host = !device || task->runner->impl->desc.arch == KPICK_ARCH_CPU;
    if (did_work(result))
        result.status = verifier_compare(
            state->checks, on_host ? KPICK_ARCH_CPU : device->info.arch, state->mismatch);
    return result;
}

/* A caller's output may also be its input, which poison would spoil for any impl. So before a
 * rejection the reference must pass the same test; if it does not, there is no poison. */
static run_result judge(checking *state, const assignment *task, const assignment *reference)
{
    run_result result = run_and_compare(state, task, CONTENTS_POISON);
    if (!did_work(result) || !*state->mismatch)
        return result;
    checking witness = *state;
    run_result again = run_and_compare(&witness, reference, CONTENTS_POISON);
    return did_work(again) && !*witness.mismatch ? result
                                                 : run_and_compare(state, task, CONTENTS_ORIGINAL);
}

/* The call has its result, so a failure here is only the impl's loss. */
static void give_verdict(checking *state, const assignment *task, run_result result)
{
    enum { MOST_DECLINES = 16 };
    candidate *runner = task->runner;
    if (result.code == KPICK_DECLINE && ++runner->check_declines % MOST_DECLINES == 0)
        result.code = kpick_fail(KPICK_FAULT_IMPL, NO_FAILURE_CODE, "it kept declining its check");
    if (did_work(result))
        check_conclude(runner, state->work->shape, state->mismatch);
    else if (result.code != KPICK_DECLINE)
        serve_failure(runner, result, true);
}

kpick_status live_check(call *work, const assignment *task)
{
    kpick_op *op = work->op;
    pthread_mutex_lock(op->lock);
    assignment reference =
        trial_assign(work, record_candidate_for(task->runner->record, op->check->reference));
    pthread_mutex_unlock(op->lock);
    reference.purpose = FOR_MODEL;
    checking state = {.work = work};
    kpick_status status =
        op->device ? kpick_device_wait(op->device, work->stream, op->longest_timeout_ns) : KPICK_OK;
    bool can_check =
        status == KPICK_OK &&
        verifier_create(&op->check->rules, work->args, work->shape, &state.checks) == KPICK_OK &&
        verifier_keep_originals(state.checks) == KPICK_OK;

    trial_outcome first = {.result = status ? (run_result){.status = status}
                                            : run_once(work, &reference)};
    trial_outcome outcome = {.served = true};
    if (can_check && did_work(first.result) && verifier_keep_expected(state.checks) == KPICK_OK) {
        int error_number = work->error_number;
        work->is_checking = true;
        outcome.result = judge(&state, task, &reference);
        work->is_checking = false;
        work->error_number = error_number;
        give_verdict(&state, task, outcome.result);
        status = outcome.result.status ? outcome.result.status
                                       : verifier_restore(state.checks, CONTENTS_EXPECTED);
    } else {
        status = serve_recover(work, reference.runner, first.result);
    }
    verifier_destroy(state.checks);

    /* These two runs were not timed as a race by events would time them, nor in its order. */
    bool teaches = task->purpose == FOR_MODEL && task->method.clock != TIMED_BY_EVENTS;
    outcome.result.measured &= teaches && !*state.mismatch;
    outcome.toll_ns = first.result.measured ? sample_cost(first.result.taken) * task->scale : 0;
    answer_task(task, &outcome);
    reference.advised.timing = RUN_MEASURED;
    if (teaches)
        answer_task(&reference, &first);
    return status;
}
