#include "dispatch/tuning.h"

#include "dispatch/answer.h"

bool tuning_run(tuning *job, bench_request request, bench_reply *reply, kpick_status *status)
{
    tune_control *control = job->control;
    candidate *runner = request.how.runner;
    bool first_run = !impl_set_has(&job->has_run, runner->impl);
    control->stopped = control->go_on && !control->go_on(&(tune_step){runner->impl->desc.name,
                                                                      .first_run = first_run},
                                                         control->user);
    *reply = (bench_reply){0};
    if (!control->stopped) {
        impl_set_add(&job->has_run, runner->impl);
        if (!call_supports(&job->work, runner))
            reply->outcome.result.code = KPICK_DECLINE;
        else
            *reply = job->isolates ? isolation_run(&job->apart, &job->bench, &request)
                                   : workbench_run(&job->bench, &request);
    }
    run_result *result = &reply->outcome.result;
    bool failed = result->status != KPICK_OK || result->in_prepare ||
                  (result->code != 0 && result->code != KPICK_DECLINE);
    if (failed && job->isolates && !job->apart.pid) {
        pthread_mutex_lock(job->work.op->lock);
        runner->is_out_for_good = error_peek_fault(result->code) == KPICK_FAULT_IMPL;
        pthread_mutex_unlock(job->work.op->lock);
    }
    *status = failed ? serve_failure(runner, *result, true) : KPICK_OK;
    reply->outcome.served = true;
    answer_task(&request.how, &reply->outcome);
    result->taken = sample_scaled(result->taken, request.how.scale);
    return !control->stopped;
}

bool tuning_run_alone(tuning *job, bench_task task, candidate *runner, bench_reply *reply,
                      kpick_status *status)
{
    pthread_mutex_lock(job->work.op->lock);
    bench_request request = {task, trial_assign(&job->work, runner)};
    pthread_mutex_unlock(job->work.op->lock);
    request.how.purpose = FOR_BENCH;
    return tuning_run(job, request, reply, status);
}
