/* Startup mode: which checks and races a shape still needs, and in what order. */
#include <errno.h>

#include "dispatch/agreement.h"
#include "dispatch/driver.h"
#include "dispatch/failure.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/plan.h"
#include "dispatch/points.h"
#include "dispatch/shape.h"
#include "dispatch/states.h"
#include "dispatch/store.h"
#include "dispatch/tuning.h"
#include "support/guard.h"

static bool is_provisional(const shape_record *record)
{
    return record->in_force.source == KPICK_SOURCE_RACED &&
           record->in_force.verdict == KPICK_PROVISIONAL && !record->op->context->frozen;
}

static bool has_unraced(const shape_record *record)
{
    const candidate *each = record->candidates;
    while (each && !(candidate_is_open(each) && each->predicted_ns > 0))
        each = each->next;
    return each && record->state != SHAPE_FIXED;
}

static bool needs_race(const shape_record *record)
{
    /* Even a race of one is run when its rivals are out, so that the cache learns of them. */
    bool has_news = record->in_force.source == KPICK_SOURCE_ONLY_CANDIDATE &&
                    record->candidate_count > 1 && !record->measured.winner &&
                    !record->op->context->frozen;
    return record_is_open(record) || has_news || is_provisional(record);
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
        bool child_is_behind = job->apart.pid && impls_in_child != impls_seen;
        if (has_unraced(record))
            shape_apply(record, (shape_event){.kind = EVENT_FORGOTTEN});
        if (needs_race(record))
            shape_apply(record, (shape_event){.kind = EVENT_MATTERS});
        bool checks = impls_checked != impls_seen && needs_checks(record);
        bool races = needs_race(record);
        impls_in_child = impls_seen;
        if (races && !checks && !child_is_behind) {
            status = tuning_race(job, &done);
            /* A child cannot tell which of its states have lost a heat. */
            isolation_end(&job->apart);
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

static const impl *spaces_to_search(const kpick_op *op)
{
    return op->context->frozen || op->forced ? NULL : first_space(op->impls);
}

static bool needs_search(const shape_record *record)
{
    const impl *each = spaces_to_search(record->op);
    while (each && !record->op->spaces->is_due(record, each))
        each = first_space(each->next);
    return each != NULL;
}

static kpick_status search_spaces(tuning *job)
{
    const kpick_op *op = job->work.op;
    kpick_status status = KPICK_OK;
    for (const impl *each = spaces_to_search(op);
         each && status == KPICK_OK && !job->control->stopped; each = first_space(each->next))
        status = op->spaces->search(job, each);
    return status;
}

/* A finalist that the checks or the race put out makes way for the next best point. */
static void run_job(void *user)
{
    enum { MOST_ROUNDS = 64 };
    tuning *job = user;
    const kpick_op *op = job->work.op;
    job->status = search_spaces(job);
    for (int round = 0;
         job->status == KPICK_OK && round < MOST_ROUNDS && (round == 0 || job->has_new_points);
         round++) {
        job->has_new_points = false;
        job->status = check_and_race(job);
        if (job->status == KPICK_OK)
            job->status = search_spaces(job);
    }
    for (const impl *each = spaces_to_search(op); each; each = first_space(each->next))
        op->spaces->note_winner(job->record, each);
}

static void end_job(void *user)
{
    tuning *job = user;
    tuning_end_race(job);
    isolation_end(&job->apart);
    workbench_end(&job->bench, job->status);
    if (job->control->stopped)
        store_decision(job->record);
    if (job->status != KPICK_ERROR_TIMEOUT)
        states_release_spare(job->record);
}

static void announce_release(const char *name, void *control)
{
    const tune_control *told = control;
    if (told->go_on)
        told->go_on(&(tune_step){.impl = name, .releases = true}, told->user);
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
    release_witness outer =
        states_set_witness((release_witness){job->record, announce_release, job->control});
    guard_run(run_job, end_job, job);
    end_job(job);
    states_set_witness(outer);
    return job->status;
}

/* The ranks run one trial at a time, as their calls would, since they could not agree on batches.
 */
static kpick_status tune_together(tuning *job)
{
    call *work = &job->work;
    shape_record *record = job->record;
    const kpick_op *op = work->op;
    driver_step step = {.races_now = true};
    bool has_run = false, all_live = false;
    job->bench = workbench_start(work);
    kpick_status status = search_spaces(job);
    workbench_end(&job->bench, status);
    for (uint32_t races = record->races; status == KPICK_OK;) {
        status = agree_on_standing(work, record, &all_live);
        if (status == KPICK_OK && !all_live)
            return error_set(
                KPICK_ERROR_INVALID,
                "cannot tune \"%s\" while a rank's stream is being captured or recorded", op->name);
        pthread_mutex_lock(op->lock);
        if (status == KPICK_OK && is_provisional(record) && record->races == races)
            shape_apply(record, (shape_event){.kind = EVENT_DUE});
        bool goes_on = record_is_open(record);
        step.budget_ns = op_tune_budget_ns(op);
        pthread_mutex_unlock(op->lock);
        if (status != KPICK_OK || !goes_on)
            break;
        if (op->reset)
            op->reset(work->args, work->shape, op->user);
        status = driver_call(work, record, &step);
        status = step.is_own ? KPICK_OK : status;
        has_run |= step.ran;
    }
    if (has_run && op->reset)
        op->reset(work->args, work->shape, op->user);
    return status;
}

/* Prepares whichever impl now serves, so that the first call need not. */
static kpick_status make_ready(kpick_op *op, const int64_t *shape)
{
    shape_record *record;
    kpick_status status = lookup_ready(op, shape, &record);
    if (status != KPICK_OK)
        return status;
    status = record->state == SHAPE_UNSERVABLE ? refuse_shape(record, shape) : KPICK_OK;
    lookup_end(record);
    return status;
}

kpick_status tune_shape(kpick_op *op, const int64_t *shape, void *args, void *stream,
                        tune_control *control)
{
    tuning job = {.work = {op, shape, args, stream, .may_block = true}, .control = control};
    kpick_status status = op_check_shape("kpick_tune", op, shape);
    if (status == KPICK_OK)
        status = lookup_record(op, shape, LOOKUP_TO_KEEP, &job.record);
    if (status != KPICK_OK)
        return status;
    job.work.shape = op->rank ? shape : NULL;
    job.work.impls_seen = job.record->impls_seen;
    /* A collective op's trials are counted as calls' are. */
    bool works = !op->context->frozen && !op->is_collective &&
                 (op->spaces || needs_checks(job.record) || needs_race(job.record) ||
                  has_unraced(job.record));
    lookup_end(job.record);

    status = call_enter(&job.work);
    if (status != KPICK_OK)
        return status;
    uint64_t start_ns = works ? host_clock_now(&op->context->clock) : 0;
    status = op->is_collective ? tune_together(&job) : tune_entered(&job);
    call_leave(&job.work);
    uint64_t end_ns = works ? host_clock_now(&op->context->clock) : 0;
    pthread_mutex_lock(op->lock);
    op->usage.tuning_ns += end_ns > start_ns ? (double)(end_ns - start_ns) : 0;
    pthread_mutex_unlock(op->lock);
    return status == KPICK_OK && !control->stopped ? make_ready(op, shape) : status;
}

kpick_status tune_is_needed(kpick_op *op, const int64_t *shape, bool may_prepare, bool *needed)
{
    shape_record *record;
    kpick_status status = lookup_record(op, shape, LOOKUP_TO_KEEP, &record);
    if (status != KPICK_OK)
        return status;
    *needed = needs_checks(record) || needs_race(record) || has_unraced(record);
    lookup_end(record);
    *needed = *needed || needs_search(record);
    return *needed || !may_prepare ? KPICK_OK : make_ready(op, shape);
}

kpick_status kpick_tune_on(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    int error_number = errno;
    kpick_status status = tune_shape(op, shape, args, stream, &(tune_control){0});
    errno = error_number;
    return status;
}

kpick_status kpick_tune(kpick_op *op, const int64_t *shape, void *args)
{
    return kpick_tune_on(op, shape, args, NULL);
}
