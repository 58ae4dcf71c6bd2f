/* Startup mode: which checks and races a shape still needs, and in what order. */
#include "dispatch/binding.h"
#include "dispatch/collective.h"
#include "dispatch/failure.h"
#include "dispatch/tuning.h"

static bool needs_race(const shape_record *record)
{
    shape_decision now = record_decision(record);
    /* Even a race of one is run when its rivals are out, so that the cache learns of them. */
    bool has_news = now.source == KPICK_SOURCE_ONLY_CANDIDATE && record->candidate_count > 1 &&
                    !record->measured.winner && !record->op->context->frozen;
    return record_wants_race(record) || has_news ||
           (now.source == KPICK_SOURCE_RACED && now.verdict == KPICK_PROVISIONAL);
}

static bool needs_checks(const shape_record *record)
{
    return record_has_unchecked(record) && !record->op->forced && !record->op->context->frozen;
}

static kpick_status check_and_race(tuning *job)
{
    shape_record *record = job->record;
    const kpick_op *op = record->op;
    uint32_t impls_checked = 0, impls_in_child = 0;
    kpick_status status = KPICK_OK;
    for (bool done = false; !done && !job->control->stopped && status == KPICK_OK;) {
        status = record_lock(record);
        if (status != KPICK_OK)
            break;
        uint32_t impls_seen = record->impls_seen;
        bool child_is_behind = job->apart.child && impls_in_child != impls_seen;
        bool checks = impls_checked != impls_seen && needs_checks(record);
        bool races = needs_race(record);
        impls_in_child = impls_seen;
        if (races && !checks && !child_is_behind) {
            status = tuning_race(job, &done);
            continue;
        }
        pthread_mutex_unlock(op->lock);
        if (child_is_behind) {
            isolation_end(&job->apart);
        } else if (checks) {
            impls_checked = impls_seen;
            status = tuning_check(job);
        } else {
            done = true;
        }
    }
    return status;
}

static kpick_status tune_entered(tuning *job)
{
    kpick_op *op = job->work.op;
    if (call_stream_kind(&job->work) != STREAM_LIVE)
        return error_set(KPICK_ERROR_INVALID,
                         "cannot tune \"%s\" on a stream that is being captured or recorded",
                         op->name);
    pthread_mutex_lock(op->lock);
    job->isolates = op->policy.flags & KPICK_POLICY_ISOLATE;
    pthread_mutex_unlock(op->lock);

    job->bench = workbench_start(&job->work);
    kpick_status status = check_and_race(job);
    isolation_end(&job->apart);
    workbench_end(&job->bench, job->record, status);
    return status;
}

/* Prepares whichever impl now serves, so that the first call need not. */
static kpick_status make_ready(binding *bound)
{
    shape_record *record;
    kpick_status status = binding_lock_ready(bound, &record);
    if (status != KPICK_OK)
        return status;
    bool can_serve = record_can_serve(record);
    pthread_mutex_unlock(bound->op->lock);
    return can_serve ? KPICK_OK : refuse_shape(record, binding_shape(bound));
}

kpick_status tune_shape(kpick_op *op, const int64_t *shape, void *args, void *stream,
                        tune_control *control)
{
    binding *bound = NULL;
    kpick_status status = op_check_shape("kpick_tune", op, shape);
    if (status == KPICK_OK)
        status = binding_get(op, shape, &bound);
    if (status == KPICK_OK)
        status = binding_refresh(bound);
    if (status != KPICK_OK)
        return status;

    tuning job = {.work = call_for(bound, args, stream), .control = control};
    job.record = bound->record;
    status = call_enter(&job.work);
    if (status != KPICK_OK)
        return status;
    status = op->is_collective ? collective_tune(&job.work, job.record) : tune_entered(&job);
    call_leave(&job.work);
    return status == KPICK_OK && !control->stopped ? make_ready(bound) : status;
}

kpick_status tune_is_needed(kpick_op *op, const int64_t *shape, bool may_prepare, bool *needed)
{
    binding *bound;
    shape_record *record;
    kpick_status status = binding_get(op, shape, &bound);
    if (status == KPICK_OK)
        status = binding_lock(bound, &record);
    if (status != KPICK_OK)
        return status;
    *needed = needs_checks(record) || needs_race(record);
    pthread_mutex_unlock(op->lock);
    return *needed || !may_prepare ? KPICK_OK : make_ready(bound);
}

kpick_status kpick_tune_on(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    return tune_shape(op, shape, args, stream, &(tune_control){0});
}

kpick_status kpick_tune(kpick_op *op, const int64_t *shape, void *args)
{
    return kpick_tune_on(op, shape, args, NULL);
}
