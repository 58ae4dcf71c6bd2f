/* Startup mode's race. It is private to the calling thread until it is over, so its batched samples
 * never mix with those of live calls. */
#include "dispatch/calibration_list.h"
#include "dispatch/lineup.h"
#include "dispatch/story.h"
#include "dispatch/tuning.h"
#include "measure/monitor.h"

typedef struct {
    lineup *field;
    uint32_t opening;
    bool batched;
    bool decided;
    bool is_monitored;
    monitor monitoring;
} private_race;

/* Clears *still_counts if the race must start again. */
static kpick_status run_trial(tuning *job, private_race *run, race_trial trial, bool *still_counts)
{
    race *contest = run->field->race;
    candidate *runner = run->field->entrants[trial.entrant];
    bench_reply reply;
    kpick_status status;
    if (!tuning_run(job, BENCH_MEASURE, runner, &reply, &status)) {
        race_void(contest, trial);
        return KPICK_OK;
    }
    *still_counts = !reply.start_again;
    if (reply.result.measured)
        monitor_note_sample(&run->monitoring, reply.result.taken);
    run->batched |= reply.result.taken.runs > 1;

    bool warmup = false;
    if (runner->failure_code)
        race_withdraw(contest, trial.entrant);
    if (reply.result.measured && !(reply.nested && lineup_may_void(run->field, trial)))
        warmup = race_record(contest, trial, reply.result.taken);
    else if (reply.result.code == KPICK_DECLINE)
        race_decline(contest, trial);
    else
        race_void(contest, trial);
    lineup_log_trial(runner, trial, warmup, &reply.result);
    return status == KPICK_ERROR_IMPL_FAILED ? KPICK_OK : status;
}

/* An impl that wins because the others left may never have run. */
static kpick_status try_unmeasured_winner(tuning *job, const lineup *field)
{
    uint32_t leader = race_leader(field->race);
    if (leader == RACE_NOBODY || race_report(field->race, leader).samples > 0)
        return KPICK_OK;
    candidate *winner = field->entrants[leader];
    const op_check *check = job->work.op->check;
    if (check && winner->impl == check->reference && impl_set_has(&job->has_run, winner->impl))
        return KPICK_OK;
    bench_reply reply;
    kpick_status status;
    if (!tuning_run(job, BENCH_MEASURE, winner, &reply, &status))
        return KPICK_OK;
    return status == KPICK_OK && reply.result.code == KPICK_DECLINE ? serve_all_declined(&job->work)
                                                                    : status;
}

/* Whether the race still counts: another thread may have decided, forced or added an impl. Returns
 * with the lock held on KPICK_OK. */
static kpick_status lock_and_check(tuning *job, const private_race *run, bool *still_counts)
{
    kpick_status status = record_lock(job->record);
    *still_counts &=
        status == KPICK_OK && job->record->opening == run->opening && !job->record->op->forced;
    return status;
}

static kpick_status conclude(tuning *job, private_race *run)
{
    kpick_status status = try_unmeasured_winner(job, run->field);
    if (status != KPICK_OK || job->control->stopped)
        return status;
    race_conditions seen =
        run->is_monitored ? monitor_finish(&run->monitoring) : (race_conditions){0};
    uint64_t now_ns = op_trigger_time(job->record->op);
    bool still_counts = true;
    status = lock_and_check(job, run, &still_counts);
    if (status != KPICK_OK)
        return status;
    run->decided = still_counts && lineup_conclude(job->record, run->field, now_ns);
    if (run->decided && run->is_monitored)
        story_add_conditions(job->record, &seen);
    pthread_mutex_unlock(job->record->op->lock);
    if (run->decided)
        lineup_announce(job->record);
    return KPICK_OK;
}

/* Until the race has ranked some samples, the fastest single run, warmups too. May be NULL. */
static candidate *best_so_far(const lineup *field)
{
    uint32_t leader = race_leader(field->race), count;
    if (leader != RACE_NOBODY && race_report(field->race, leader).samples > 1)
        return field->entrants[leader];
    const race_entry *history = race_history(field->race, &count), *best = NULL;
    uint32_t samples = 0;
    for (uint32_t i = 0; i < count; i++) {
        const race_entry *each = &history[i];
        if (each->news != TOLD_SAMPLE)
            continue;
        samples++;
        if (sample_is_possible(each->taken) &&
            (!best || sample_cost(each->taken) < sample_cost(best->taken)))
            best = each;
    }
    return best && samples > 1 ? field->entrants[best->entrant] : NULL;
}

/* Needs the lock. Live calls take the race over where their samples will be of the same kind. */
static void leave_unfinished(shape_record *record, private_race *run)
{
    candidate *best = best_so_far(run->field);
    if (record->measured.winner || !best)
        return;
    record->best_guess = best;
    lineup_share_ranking(run->field);
    if (!run->batched) {
        record_cancel_race(record);
        record->live = run->field;
        run->field = NULL;
    }
    record_publish(record);
}

static kpick_status run_race(tuning *job, private_race *run)
{
    race_trial trial;
    race_step step;
    /* An application's clock may have nothing to do with this machine. */
    run->is_monitored = !job->work.op->context->clock.now_ns;
    if (run->is_monitored)
        monitor_start(&run->monitoring, job->work.op->device);
    for (uint32_t round = UINT32_MAX; (step = race_next(run->field->race, &trial)) == RACE_RUN;
         round = trial.round) {
        if (run->is_monitored && trial.round != round)
            monitor_between_rounds(&run->monitoring);
        bool still_counts = true;
        kpick_status status = run_trial(job, run, trial, &still_counts);
        if (status == KPICK_OK)
            status = lock_and_check(job, run, &still_counts);
        if (status != KPICK_OK)
            return status;
        if (still_counts && job->control->stopped)
            leave_unfinished(job->record, run);
        pthread_mutex_unlock(job->record->op->lock);
        if (!still_counts || job->control->stopped)
            return KPICK_OK;
    }
    return step == RACE_OVER ? conclude(job, run) : error_no_memory("tuning");
}

static lineup *create_lineup(const tuning *job)
{
    shape_record *record = job->record;
    const kpick_op *op = record->op;
    double budget_ns = op_tune_budget_ns(op);
    double most_ns = job->control->most_for_close_impls_ns;
    /* Batches make up for a clock's steps, where there can be batches. */
    bool by_single_events =
        record->method.clock == TIMED_BY_EVENTS && (op->reset || record->method.flushes);
    return lineup_create(
        record, most_ns > 0 && most_ns < budget_ns ? most_ns : budget_ns,
        by_single_events ? calibrated_resolution_ns(record, op->device->info.event_resolution_ns)
                         : 0);
}

kpick_status tuning_race(tuning *job, bool *decided)
{
    shape_record *record = job->record;
    private_race run = {.field = create_lineup(job), .opening = record->opening};
    unsigned generation = record->fork_generation;
    record->tuners++;
    pthread_mutex_unlock(record->op->lock);

    kpick_status status = run.field ? run_race(job, &run) : error_no_memory("tuning");
    lineup_destroy(run.field);
    *decided = run.decided;

    pthread_mutex_lock(record->op->lock);
    if (record->fork_generation == generation)
        record->tuners--;
    pthread_mutex_unlock(record->op->lock);
    return status;
}
