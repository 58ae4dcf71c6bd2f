#include "dispatch/tuning.h"

#include "dispatch/bucket.h"

bool tuning_run(tuning *job, bench_task task, candidate *runner, bench_reply *reply,
                kpick_status *status)
{
    tune_control *control = job->control;
    bool first_run = !impl_set_has(&job->has_run, runner->impl);
    control->stopped =
        control->go_on && !control->go_on(runner->impl->desc.name, first_run, control->user);
    if (control->stopped)
        return false;
    impl_set_add(&job->has_run, runner->impl);

    kpick_op *op = job->work.op;
    pthread_mutex_lock(op->lock);
    bench_request request = {task, trial_assign(runner)};
    pthread_mutex_unlock(op->lock);
    if (!call_supports(&job->work, runner))
        *reply = (bench_reply){.result.code = KPICK_DECLINE};
    else if (job->isolates)
        *reply = isolation_run(&job->apart, &job->bench, &request);
    else
        *reply = workbench_run(&job->bench, &request);

    run_result *result = &reply->result;
    result->taken = sample_scaled(result->taken, bucket_scale(job->record, job->work.shape));
    pthread_mutex_lock(op->lock);
    if (result->measured)
        candidate_note_run(runner, result->taken);
    /* A new child must prepare every impl again, which may take as long as a first run. */
    runner->has_run |= result->measured && !(job->isolates && runner->impl->desc.prepare);
    if (reply->prepare_ns > 0)
        runner->prepare_ns = reply->prepare_ns;
    pthread_mutex_unlock(op->lock);

    bool failed = result->status != KPICK_OK || result->in_prepare ||
                  (result->code != 0 && result->code != KPICK_DECLINE);
    *status = failed ? serve_failure(runner, *result, true) : KPICK_OK;
    return true;
}
