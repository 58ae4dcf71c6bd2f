/* Startup mode. The race is private to the calling thread until it is over, so its batched samples
 * never mix with those of live calls. */
#include <stdlib.h>

#include "dispatch/lineup.h"
#include "dispatch/trial.h"
#include "measure/batch.h"
#include "support/error.h"

static const double DEFAULT_BUDGET_NS = 300e6;

typedef struct {
    shape_record *record;
    call work;
    batcher trials;
    lineup *field;
    batch_size *sizes; /* by entrant */
    uint32_t opening;
    bool ran;
} tuning;

static bool needs_tuning(const shape_record *record)
{
    shape_decision now = record_decision(record);
    return record_wants_race(record) ||
           (now.source == KPICK_SOURCE_RACED && now.verdict == KPICK_PROVISIONAL);
}

static run_result measure_on_device(tuning *job, candidate *runner, batch_size *size)
{
    kpick_op *op = job->work.op;
    pthread_mutex_lock(op->lock);
    assignment task = trial_assign(runner);
    pthread_mutex_unlock(op->lock);

    if (op->reset)
        op->reset(job->work.args, record_shape(job->record), op->user);
    trial_label label;
    device_run run = trial_on_device(&job->work, &task, &label);
    bool may_batch = !op->reset && !task.method.flushes;
    run_result result = task.method.clock == TIMED_BY_EVENTS
                            ? device_run_by_events(&run, may_batch ? &size->runs : NULL)
                            : device_run_by_wall(&run, &op->context->clock);
    pthread_mutex_lock(op->lock);
    runner->has_run |= result.measured;
    pthread_mutex_unlock(op->lock);
    return result;
}

static run_result measure(tuning *job, uint32_t entrant)
{
    candidate *runner = job->field->entrants[entrant];
    job->ran = true;
    if (job->work.op->device)
        return measure_on_device(job, runner, &job->sizes[entrant]);
    run_result result = {0};
    result.code =
        batch_run(&job->trials, &job->sizes[entrant], &runner->direct.target, &result.taken);
    result.measured = result.code == 0;
    return result;
}

static bool has_failed(run_result result)
{
    return result.status != KPICK_OK || (result.code != 0 && result.code != KPICK_DECLINE);
}

static kpick_status run_trial(tuning *job, race_trial trial)
{
    race *contest = job->field->race;
    candidate *runner = job->field->entrants[trial.entrant];
    uint64_t mark = lineup_mark_trial();
    run_result result = measure(job, trial.entrant);
    bool is_void = lineup_trial_was_nested(mark) && lineup_may_void(job->field, trial);

    kpick_status status = has_failed(result) ? serve_failure(runner, result, true) : KPICK_OK;
    bool warmup = false;
    if (runner->failure_code)
        race_withdraw(contest, trial.entrant);
    if (result.measured && !is_void)
        warmup = race_record(contest, trial, result.taken);
    else if (result.code == KPICK_DECLINE)
        race_decline(contest, trial);
    else
        race_void(contest, trial);
    lineup_log_trial(runner, trial, warmup, &result);
    return status == KPICK_ERROR_IMPL_FAILED ? KPICK_OK : status;
}

/* An impl that wins because the others left may never have run. */
static kpick_status try_unmeasured_winner(tuning *job)
{
    uint32_t leader = race_leader(job->field->race);
    if (leader == RACE_NOBODY || race_report(job->field->race, leader).samples > 0)
        return KPICK_OK;
    run_result result = measure(job, leader);
    if (has_failed(result))
        return serve_failure(job->field->entrants[leader], result, true);
    return result.code == 0 ? KPICK_OK : serve_all_declined(&job->work, job->record->plan->shape);
}

/* Whether the race still counts: another thread may have decided, forced or added an impl. Returns
 * with the lock held on KPICK_OK. */
static kpick_status lock_and_check(tuning *job, bool *still_counts)
{
    kpick_status status = record_lock(job->record);
    *still_counts =
        status == KPICK_OK && job->record->opening == job->opening && !job->record->op->forced;
    return status;
}

static kpick_status conclude(tuning *job, bool *decided)
{
    kpick_status status = try_unmeasured_winner(job);
    uint64_t now_ns = op_trigger_time(job->record->op);
    if (status == KPICK_OK)
        status = lock_and_check(job, decided);
    if (status != KPICK_OK)
        return status;
    *decided = *decided && lineup_conclude(job->record, job->field, now_ns);
    pthread_mutex_unlock(job->record->op->lock);
    if (*decided)
        lineup_announce(job->record);
    return KPICK_OK;
}

static kpick_status run_race(tuning *job, bool *decided)
{
    race_trial trial;
    race_step step;
    while ((step = race_next(job->field->race, &trial)) == RACE_RUN) {
        bool still_counts = false;
        kpick_status status = run_trial(job, trial);
        if (status == KPICK_OK)
            status = lock_and_check(job, &still_counts);
        if (status != KPICK_OK)
            return status;
        pthread_mutex_unlock(job->record->op->lock);
        if (!still_counts || job->trials.start_again)
            return KPICK_OK;
    }
    return step == RACE_OVER ? conclude(job, decided) : error_no_memory("tuning");
}

/* Needs the lock, and releases it. */
static kpick_status race_once(tuning *job, bool *decided)
{
    shape_record *record = job->record;
    kpick_op *op = record->op;
    uint64_t budget_ns = op->policy.tune_budget_ns;
    /* Batches make up for a clock's steps, where there can be batches. */
    bool by_single_events =
        record->method.clock == TIMED_BY_EVENTS && (op->reset || record->method.flushes);
    job->field = lineup_create(record, budget_ns ? (double)budget_ns : DEFAULT_BUDGET_NS,
                               by_single_events ? op->device->info.event_resolution_ns : 0);
    job->sizes = calloc(record->candidate_count, sizeof *job->sizes);
    job->opening = record->opening;
    job->trials.start_again = false;
    unsigned generation = record->fork_generation;
    record->tuners++;
    pthread_mutex_unlock(op->lock);

    kpick_status status =
        job->field && job->sizes ? run_race(job, decided) : error_no_memory("tuning");
    lineup_destroy(job->field);
    free(job->sizes);

    pthread_mutex_lock(op->lock);
    if (record->fork_generation == generation)
        record->tuners--;
    pthread_mutex_unlock(op->lock);
    return status;
}

static kpick_status tune_entered(tuning *job)
{
    kpick_op *op = job->work.op;
    if (call_stream_kind(&job->work) != STREAM_LIVE)
        return error_set(KPICK_ERROR_INVALID,
                         "cannot tune \"%s\" on a stream that is being captured or recorded",
                         op->name);
    kpick_status status = KPICK_OK;
    for (bool done = false; !done && status == KPICK_OK;) {
        status = record_lock(job->record);
        if (status != KPICK_OK)
            break;
        if (needs_tuning(job->record)) {
            status = race_once(job, &done);
        } else {
            done = true;
            status = record_can_serve(job->record) ? KPICK_OK : serve_refuse(job->record);
            pthread_mutex_unlock(op->lock);
        }
    }
    /* A reset would queue behind work that may never end. */
    if (job->ran && op->reset && status != KPICK_ERROR_TIMEOUT && status != KPICK_ERROR_DEVICE_LOST)
        op->reset(job->work.args, record_shape(job->record), op->user);
    return status;
}

static kpick_status tune(const char *function, kpick_op *op, const int64_t *shape, void *args,
                         void *stream)
{
    tuning job = {.work = {.op = op, .args = args, .stream = stream, .may_block = true}};
    kpick_status status = op_check_shape(function, op, shape);
    if (status == KPICK_OK)
        status = record_get(op, shape, &job.record);
    if (status == KPICK_OK)
        status = call_enter(&job.work);
    if (status != KPICK_OK)
        return status;
    job.trials = batcher_start(&op->context->clock, args);
    job.trials.reset = op->reset;
    job.trials.reset_user = op->user;
    status = tune_entered(&job);
    call_leave(&job.work);
    return status;
}

kpick_status kpick_tune(kpick_op *op, const int64_t *shape, void *args)
{
    return tune(__func__, op, shape, args, NULL);
}

kpick_status kpick_tune_on(kpick_op *op, const int64_t *shape, void *args, void *stream)
{
    return tune(__func__, op, shape, args, stream);
}
