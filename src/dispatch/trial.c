#include "dispatch/trial.h"

#include <stdio.h>

#include "dispatch/bucket.h"
#include "dispatch/lineup.h"
#include "dispatch/pending.h"
#include "dispatch/watched.h"
#include "measure/flush.h"
#include "support/text.h"

assignment trial_assign(candidate *runner)
{
    const shape_record *record = runner->record;
    const kpick_policy *policy = &record->op->policy;
    return (assignment){
        .runner = runner,
        .opening = record->opening,
        .method = record->method,
        .check_threads = runner->was_stalled,
        .marks = policy->flags & KPICK_POLICY_MARK_TRIALS,
        .timeout_ns = runner->has_run ? policy->timeout_ns : policy->first_run_timeout_ns,
    };
}

device_run trial_on_device(const call *work, const assignment *task, const kpick_target *target,
                           trial_label *label)
{
    const candidate *runner = task->runner;
    device_run run = call_on_device(work, runner->impl, target);
    run.flush_l2 = task->method.flushes;
    run.timeout_ns = task->timeout_ns;
    if (task->marks) {
        snprintf(label->text, sizeof label->text, "kpick trial: %s %s %s",
                 RECORD_LABEL(runner->record), runner->impl->desc.name);
        run.label = label->text;
    }
    return run;
}

/* Returns whether the trial counted as a warmup. */
static bool answer(lineup *field, const assignment *task, const trial_outcome *outcome)
{
    field->trials_out--;
    if (task->runner->failure_code)
        race_withdraw(field->race, task->trial.entrant);
    if (outcome->result.measured && !(outcome->nested && lineup_may_void(field, task->trial)))
        return race_record(field->race, task->trial,
                           sample_scaled(outcome->result.taken, task->scale));
    /* A call that nobody could serve counts against nobody. */
    if (outcome->result.code == KPICK_DECLINE && outcome->served)
        race_decline(field->race, task->trial);
    else
        race_void(field->race, task->trial);
    return false;
}

void trial_report(const assignment *task, const trial_outcome *outcome)
{
    candidate *runner = task->runner;
    shape_record *record = runner->record;
    const run_result *result = &outcome->result;
    if (task->for_watch) {
        if (result->measured)
            watched_report(runner, sample_scaled(result->taken, task->scale));
        return;
    }

    bool warmup = false, concluded = false;
    uint64_t now_ns = op_trigger_time(record->op);
    /* The trial must be answered even if there is no memory to bring the record up to date. */
    if (record_lock(record) != KPICK_OK)
        pthread_mutex_lock(record->op->lock);
    if (result->measured)
        candidate_note_run(runner, sample_scaled(result->taken, task->scale));
    runner->has_run |= result->measured;
    runner->was_stalled |= result->taken.quality == SAMPLE_STALLED;
    lineup *field = record->opening == task->opening ? record->live : NULL;
    if (field) {
        warmup = answer(field, task, outcome);
        if (race_verdict_of(field->race) != RACE_UNDECIDED && !record->stale)
            concluded = lineup_conclude(record, field, now_ns);
        else
            lineup_share_ranking(field);
    }
    pthread_mutex_unlock(record->op->lock);

    lineup_log_trial(runner, task->trial, warmup, result);
    if (concluded)
        lineup_announce(record);
}

run_result trial_on_host(const call *work, const assignment *task, const kpick_target *target)
{
    bool is_ready = !task->method.flushes || flush_cpu_caches();
    stopwatch timer;
    stopwatch_start(&timer, &work->op->context->clock, task->check_threads);
    int code = target->run(work->args, &target->launch);
    return (run_result){
        .taken = stopwatch_stop(&timer), .code = code, .measured = code == 0 && is_ready};
}

static run_result run_timed(call *work, const assignment *task, device_timer *timer)
{
    kpick_target target = task->runner->direct.target;
    target.launch.shape = work->shape;
    if (task->method.clock == TIMED_ON_HOST)
        return trial_on_host(work, task, &target);
    trial_label label;
    device_run run = trial_on_device(work, task, &target, &label);
    return timer ? device_run_with_timer(&run, timer)
                 : device_run_by_wall(&run, &work->op->context->clock);
}

kpick_status trial_run(call *work, assignment *task, device_timer *timer)
{
    task->scale = bucket_scale(task->runner->record, work->shape);
    bool can_run = call_can_run(work, task->runner);
    uint64_t mark = lineup_mark_trial();
    trial_outcome outcome = {.result = can_run ? run_timed(work, task, timer)
                                               : (run_result){.code = KPICK_DECLINE}};
    outcome.nested = lineup_trial_was_nested(mark);
    if (timer && outcome.result.measured) {
        pending_add(work, task, timer, outcome.nested);
        return KPICK_OK;
    }
    if (timer)
        pending_cancel(work->op, timer);

    kpick_status status = serve_recover(work, task->runner, outcome.result);
    outcome.served = status == KPICK_OK;
    trial_report(task, &outcome);
    return status;
}
