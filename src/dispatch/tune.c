/* Startup mode. The race is private to the calling thread until it is over, so its batched samples
 * never mix with those of live calls. */
#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/calibration_list.h"
#include "dispatch/collective.h"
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
    monitor watcher;
} tuning_race;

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

/* Clears *still_counts if the race must start again. */
static kpick_status run_trial(tuning *job, tuning_race *run, race_trial trial, bool *still_counts)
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
        monitor_note_sample(&run->watcher, reply.result.taken);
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
static kpick_status lock_and_check(tuning *job, const tuning_race *run, bool *still_counts)
{
    kpick_status status = record_lock(job->record);
    *still_counts &=
        status == KPICK_OK && job->record->opening == run->opening && !job->record->op->forced;
    return status;
}

static kpick_status conclude(tuning *job, tuning_race *run)
{
    kpick_status status = try_unmeasured_winner(job, run->field);
    if (status != KPICK_OK || job->control->stopped)
        return status;
    race_conditions seen = run->is_monitored ? monitor_finish(&run->watcher) : (race_conditions){0};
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
static void leave_unfinished(shape_record *record, tuning_race *run)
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

static kpick_status run_race(tuning *job, tuning_race *run)
{
    race_trial trial;
    race_step step;
    /* An application's clock may have nothing to do with this machine. */
    run->is_monitored = !job->work.op->context->clock.now_ns;
    if (run->is_monitored)
        monitor_start(&run->watcher, job->work.op->device);
    for (uint32_t round = UINT32_MAX; (step = race_next(run->field->race, &trial)) == RACE_RUN;
         round = trial.round) {
        if (run->is_monitored && trial.round != round)
            monitor_between_rounds(&run->watcher);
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

/* Needs the lock, and releases it. */
static kpick_status race_once(tuning *job, bool *decided)
{
    shape_record *record = job->record;
    tuning_race run = {.field = create_lineup(job), .opening = record->opening};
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
            status = race_once(job, &done);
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
    /* A reset would queue behind work that may never end. */
    if (job->bench.ran && op->reset && status != KPICK_ERROR_TIMEOUT &&
        status != KPICK_ERROR_DEVICE_LOST)
        op->reset(job->work.args, job->work.shape, op->user);
    workbench_end(&job->bench, job->record);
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
    return can_serve ? KPICK_OK : serve_refuse(record, binding_shape(bound));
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
