/* Startup mode. The race is private to the calling thread until it is over, so its batched samples
 * never mix with those of live calls. */
#include <stdlib.h>

#include "dispatch/lineup.h"
#include "dispatch/serve.h"
#include "measure/batch.h"
#include "support/error.h"

static const double DEFAULT_BUDGET_NS = 300e6;

typedef struct {
    shape_record *record;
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

static kpick_status run_trial(tuning *job, race_trial trial)
{
    race *contest = job->field->race;
    candidate *runner = job->field->entrants[trial.entrant];
    sample taken = {0};
    uint64_t mark = lineup_mark_trial();
    job->ran = true;
    int code = batch_run(&job->trials, &job->sizes[trial.entrant], &runner->direct.target, &taken);

    kpick_status status = KPICK_OK;
    bool warmup = false;
    if (code == 0 && !lineup_trial_was_nested(&job->field->rules, trial, mark)) {
        warmup = race_record(contest, trial, taken);
    } else if (code == KPICK_DECLINE) {
        race_decline(contest, trial);
    } else {
        status = code == 0 ? KPICK_OK : serve_failure(runner, code, true);
        if (runner->failure_code)
            race_withdraw(contest, trial.entrant);
        race_void(contest, trial);
    }
    lineup_log_trial(runner, trial, warmup, taken, code);
    return status == KPICK_ERROR_INVALID ? status : KPICK_OK;
}

/* An impl that wins because the others left may never have run. */
static kpick_status try_unmeasured_winner(tuning *job)
{
    uint32_t leader = race_leader(job->field->race);
    if (leader == RACE_NOBODY || race_report(job->field->race, leader).samples > 0)
        return KPICK_OK;
    candidate *winner = job->field->entrants[leader];
    sample taken;
    int code = batch_run(&job->trials, &job->sizes[leader], &winner->direct.target, &taken);
    if (code == KPICK_DECLINE)
        return serve_all_declined(job->record->op, job->record->plan->shape);
    return code == 0 ? KPICK_OK : serve_failure(winner, code, true);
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
    job->field = lineup_create(record, budget_ns ? (double)budget_ns : DEFAULT_BUDGET_NS, 0);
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

kpick_status kpick_tune(kpick_op *op, const int64_t *shape, void *args)
{
    tuning job = {0};
    kpick_status status = op_check_shape(__func__, op, shape);
    if (status == KPICK_OK)
        status = record_get(op, shape, &job.record);
    if (status != KPICK_OK)
        return status;
    job.trials = batcher_start(&op->context->clock, args);
    job.trials.reset = op->reset;
    job.trials.reset_user = op->user;

    for (bool done = false; !done && status == KPICK_OK;) {
        status = record_lock(job.record);
        if (status != KPICK_OK)
            break;
        if (needs_tuning(job.record)) {
            status = race_once(&job, &done);
        } else {
            done = true;
            status = record_can_serve(job.record) ? KPICK_OK : serve_refuse(job.record);
            pthread_mutex_unlock(op->lock);
        }
    }
    if (job.ran && op->reset)
        op->reset(args, record_shape(job.record), op->user);
    return status;
}
