#include "dispatch/trial.h"

#include <errno.h>
#include <stdio.h>

#include "dispatch/bucket.h"
#include "measure/flush.h"
#include "support/text.h"

static _Thread_local uint64_t trials_on_this_thread;

uint64_t trial_mark(void)
{
    return ++trials_on_this_thread;
}

bool trial_was_nested(uint64_t mark)
{
    return trials_on_this_thread != mark;
}

assignment trial_assign(const call *work, candidate *runner)
{
    const shape_record *record = runner->record;
    const kpick_policy *policy = &record->op->policy;
    return (assignment){
        .runner = runner,
        .opening = record->opening,
        .method = record->method,
        .check_threads = runner->was_stalled,
        .marks = policy->flags & KPICK_POLICY_MARK_TRIALS,
        .is_counted = policy->active_trials > 0,
        .scale = bucket_scale(record->op, record->shape, work->shape),
        .budget_ns = op_tune_budget_ns(record->op),
        .timeout_ns = runner->has_run ? policy->timeout_ns : policy->first_run_timeout_ns,
    };
}

device_run trial_on_device(const call *work, const assignment *task, const kpick_target *target,
                           trial_label *label)
{
    const candidate *runner = task->runner;
    device_run run = call_on_device(work, runner->impl, target);
    run.flush_l2 = task->method.flushes && task->purpose != FOR_NOBODY;
    run.timeout_ns = task->timeout_ns;
    if (task->marks && task->purpose != FOR_NOBODY) {
        snprintf(label->text, sizeof label->text, "kpick trial: %s %s %s",
                 RECORD_LABEL(runner->record), runner->impl->desc.name);
        run.label = label->text;
    }
    return run;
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
    kpick_target target = impl_target(task->runner->impl, work->shape, task->runner->prepared);
    const host_clock *clock = &work->op->context->clock;
    if (work->op->device) {
        trial_label label;
        device_run run = trial_on_device(work, task, &target, &label);
        return timer ? device_run_with_timer(&run, timer) : device_run_by_wall(&run);
    }
    if (work->op->context->frozen)
        return (run_result){.code = target.run(work->args, &target.launch)};
    if (task->advised.timing != RUN_GLANCED || task->method.flushes)
        return trial_on_host(work, task, &target);
    run_result result = {0};
    result.taken = glance_at(clock, &target, work->args, &result.code);
    result.measured = result.code == 0;
    return result;
}

trial_outcome trial_run(call *work, const assignment *task, device_timer *timer)
{
    bool only_serves = task->purpose == FOR_NOBODY || task->purpose == FOR_WATCH ||
                       (task->purpose == FOR_MODEL && !task->advised.is_trial);
    uint64_t mark = only_serves ? trials_on_this_thread : trial_mark();
    errno = work->error_number;
    run_result result = run_timed(work, task, timer);
    work->error_number = errno;
    return (trial_outcome){.result = result, .nested = trial_was_nested(mark)};
}
