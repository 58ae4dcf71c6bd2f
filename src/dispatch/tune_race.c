/* Startup mode's race. It is private to the calling thread until it is over, so its batched samples
 * never mix with those of live calls. */
#include <math.h>

#include "dispatch/calibration_list.h"
#include "dispatch/driver.h"
#include "dispatch/lookup.h"
#include "dispatch/shape.h"
#include "dispatch/tuning.h"
#include "measure/monitor.h"

typedef struct {
    uint32_t opening;
    bool batched;
    bool decided;
    bool is_monitored;
    monitor monitoring;
} private_race;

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
    if (!tuning_run_alone(job, BENCH_MEASURE, winner, &reply, &status))
        return KPICK_OK;
    return status == KPICK_OK && reply.outcome.result.code == KPICK_DECLINE
               ? serve_all_declined(&job->work)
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
    kpick_status status = try_unmeasured_winner(job, job->field);
    if (status != KPICK_OK || job->control->stopped)
        return status;
    race_conditions seen =
        run->is_monitored ? monitor_finish(&run->monitoring) : (race_conditions){0};
    uint64_t now_ns = op_trigger_time(job->record->op);
    bool still_counts = true;
    status = lock_and_check(job, run, &still_counts);
    if (status != KPICK_OK)
        return status;
    run->decided = still_counts && answer_conclude(job->record, job->field,
                                                   run->is_monitored ? &seen : NULL, now_ns);
    pthread_mutex_unlock(job->record->op->lock);
    if (run->decided)
        answer_announce(job->record);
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
static void leave_unfinished(tuning *job, const private_race *run)
{
    shape_record *record = job->record;
    candidate *best = best_so_far(job->field);
    if (record->measured.winner || !best)
        return;
    shape_apply(record,
                (shape_event){EVENT_RACE_STOPPED, best, .field = run->batched ? NULL : job->field});
    job->field = run->batched ? job->field : NULL;
}

/* Clears *still_counts if the race must start again. */
static kpick_status run_trial(tuning *job, private_race *run, const assignment *task,
                              bool *still_counts)
{
    bench_reply reply;
    kpick_status status;
    tuning_run(job, (bench_request){BENCH_MEASURE, *task}, &reply, &status);
    *still_counts = !reply.start_again;
    if (reply.outcome.result.measured)
        monitor_note_sample(&run->monitoring, reply.outcome.result.taken);
    run->batched |= reply.outcome.result.taken.runs > 1;
    return status == KPICK_ERROR_IMPL_FAILED ? KPICK_OK : status;
}

static kpick_status run_race(tuning *job, private_race *run)
{
    /* An application's clock may have nothing to do with this machine. */
    run->is_monitored = !job->work.op->context->clock.now_ns;
    if (run->is_monitored)
        monitor_start(&run->monitoring, job->work.op->device);
    bool still_counts = true;
    for (uint32_t round = UINT32_MAX;;) {
        kpick_status status = lock_and_check(job, run, &still_counts);
        if (status != KPICK_OK)
            return status;
        assignment task;
        bool goes_on = still_counts && !job->control->stopped;
        race_step step = goes_on ? driver_next_trial(&job->work, job->field, &task) : RACE_WAIT;
        if (still_counts && job->control->stopped)
            leave_unfinished(job, run);
        pthread_mutex_unlock(job->record->op->lock);
        if (!goes_on)
            return KPICK_OK;
        if (step != RACE_RUN)
            return step == RACE_OVER ? conclude(job, run) : error_no_memory("tuning");

        if (run->is_monitored && task.trial.round != round)
            monitor_between_rounds(&run->monitoring);
        round = task.trial.round;
        status = run_trial(job, run, &task, &still_counts);
        if (status != KPICK_OK)
            return status;
    }
}

static lineup *create_lineup(const tuning *job)
{
    shape_record *record = job->record;
    const kpick_op *op = record->op;
    double budget_ns = op_tune_budget_ns(op);
    double most_ns = job->control->most_for_close_impls_ns;
    double step_ns =
        record->method.clock == TIMED_BY_EVENTS
            ? calibrated_resolution_ns(op, record->method, op->device->info.event_resolution_ns)
            : 0;
    /* A batch divides the clock's step, and so does a mean of intervals, but by less. */
    step_ns /= !op->reset && !record->method.flushes ? DEVICE_MAX_BATCH
               : op->policy.active_trials            ? 1
                                                     : sqrt(WORKBENCH_MOST_INTERVALS);
    return lineup_create(record, shape_fallback(record),
                         most_ns > 0 && most_ns < budget_ns ? most_ns : budget_ns, step_ns);
}

void tuning_end_race(tuning *job)
{
    if (!job->is_racing)
        return;
    lineup_destroy(job->field);
    job->is_racing = false;
    pthread_mutex_lock(job->record->op->lock);
    if (job->record->fork_generation == job->fork_generation)
        job->record->tuners--;
    pthread_mutex_unlock(job->record->op->lock);
}

kpick_status tuning_race(tuning *job, bool *decided)
{
    shape_record *record = job->record;
    private_race run = {.opening = record->opening};
    job->field = create_lineup(job);
    job->fork_generation = record->fork_generation;
    job->is_racing = true;
    record->tuners++;
    pthread_mutex_unlock(record->op->lock);

    kpick_status status = job->field ? run_race(job, &run) : error_no_memory("tuning");
    tuning_end_race(job);
    *decided = run.decided;
    return status;
}
