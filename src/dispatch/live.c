#include "dispatch/live.h"

#include "dispatch/binding.h"
#include "dispatch/calibration_list.h"
#include "dispatch/collective.h"
#include "dispatch/failure.h"
#include "dispatch/lineup.h"
#include "dispatch/pending.h"
#include "dispatch/watched.h"

typedef struct {
    assignment task; /* with no runner: look at the record again */
    bool is_trial;
    bool concluded;
} next_run;

/* Without memory for a race the call is still served, and the next one tries again. */
static next_run choose(shape_record *record, bool may_time, double resolution_ns, uint64_t now_ns)
{
    next_run next = {.task.runner = record_fallback(record)};
    may_time &= record->tuners == 0;
    if (may_time && !record->live)
        record->live = lineup_create(record, 0, calibrated_resolution_ns(record, resolution_ns));
    lineup *field = record->live;
    if (!field)
        return next;

    race_trial trial;
    race_step step = may_time ? race_next(field->race, &trial) : RACE_WAIT;
    if (race_verdict_of(field->race) != RACE_UNDECIDED) {
        next.concluded = lineup_conclude(record, field, now_ns);
        next.task.runner = record_fallback(record);
    } else if (step == RACE_RUN) {
        next.task = trial_assign(field->entrants[trial.entrant]);
        next.task.trial = trial;
        next.is_trial = true;
        field->trials_out++;
    } else {
        next.task.runner = field->entrants[race_leader(field->race)];
    }
    return next;
}

/* Whether a trial can be timed this way on the call's stream. */
static bool can_time(call *work, timing method, const device_timer *timer)
{
    return method.clock == TIMED_BY_EVENTS ? timer != NULL : call_stream_kind(work) == STREAM_LIVE;
}

/* Collects finished trials, and gets a timer if the next may need one. Asks the driver all that
 * can_time needs, since that runs under the lock. */
static kpick_status prepare_timing(call *work, const shape_record *record, device_timer **timer)
{
    kpick_op *op = work->op;
    if (!op->device || call_stream_kind(work) == STREAM_CAPTURING)
        return KPICK_OK;
    kpick_status status = pending_collect(work);
    pthread_mutex_lock(op->lock);
    bool by_events = record->method.clock == TIMED_BY_EVENTS;
    pthread_mutex_unlock(op->lock);
    if (status == KPICK_OK && by_events)
        *timer = pending_reserve(op);
    return status;
}

static kpick_status run_next(call *work, next_run *next, device_timer *timer)
{
    if (timer && !(next->is_trial && next->task.method.clock == TIMED_BY_EVENTS)) {
        pending_cancel(work->op, timer);
        timer = NULL;
    }
    if (next->is_trial)
        return trial_run(work, &next->task, timer);
    return next->task.runner ? serve_route(work, &next->task.runner->direct) : KPICK_OK;
}

static bool time_is_up(const shape_record *record, uint64_t now_ns)
{
    uint64_t at_ns = atomic_load_explicit(&record->rerace_at_ns, memory_order_relaxed);
    return at_ns && now_ns >= at_ns;
}

/* Counts the call. A count that can never run out is left alone, so that threads do not contend. */
static bool calls_are_up(shape_record *record)
{
    return atomic_load_explicit(&record->calls_left, memory_order_relaxed) != INT64_MAX &&
           atomic_fetch_sub_explicit(&record->calls_left, 1, memory_order_relaxed) <= 0;
}

/* Returns false, having run nothing, if the record has meanwhile settled. */
static bool call_while_racing(call *work, shape_record *record, kpick_status *status)
{
    kpick_op *op = record->op;
    device_timer *timer = NULL;
    next_run next = {0};
    *status = prepare_timing(work, record, &timer);
    /* A quarter of a reading's cost is about as finely as single runs can be told apart. */
    double resolution_ns = timer ? op->device->info.event_resolution_ns
                                 : host_clock_read_cost(&op->context->clock) / 4;
    uint64_t now_ns = op_trigger_time(op);
    if (*status == KPICK_OK)
        *status = record_lock(record);
    if (*status != KPICK_OK) {
        run_next(work, &next, timer);
        return true;
    }

    if (record->has_trigger && (time_is_up(record, now_ns) || record->calls_left < 0)) {
        record->rerace_due = true;
        record_publish(record);
    }
    if (record_wants_race(record))
        next = choose(record, can_time(work, record->method, timer), resolution_ns, now_ns);
    pthread_mutex_unlock(op->lock);

    if (next.concluded)
        lineup_announce(record);
    *status = run_next(work, &next, timer);
    return next.task.runner != NULL;
}

/* The watch's turn on a device; on the CPU the inline call looks after it. */
static kpick_status call_for_watch(call *work, candidate *winner)
{
    device_timer *timer = NULL;
    kpick_status status = prepare_timing(work, winner->record, &timer);
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(work->op->lock);
    next_run next = {.task = trial_assign(winner)};
    pthread_mutex_unlock(work->op->lock);
    next.task.for_watch = true;
    next.is_trial = can_time(work, next.task.method, timer);
    return run_next(work, &next, timer);
}

/* Brings the record up to date without reading a clock, which only a race may do. *to_winner stays
 * NULL if it needs trials. */
static kpick_status settle(const call *work, shape_record *record, const route **to_winner)
{
    kpick_status status = record_lock(record);
    if (status != KPICK_OK)
        return status;
    bool can_serve = record_can_serve(record);
    if (can_serve && !record_wants_race(record)) {
        /* None if the winner has yet to be prepared, or has just failed on another thread. */
        const route *published = record->locked_in;
        *to_winner = published ? published : &record_decision(record).winner->direct;
    }
    pthread_mutex_unlock(record->op->lock);
    return can_serve ? KPICK_OK : refuse_shape(record, work->shape);
}

static bool trigger_is_due(shape_record *record)
{
    return record->has_trigger &&
           (time_is_up(record, op_trigger_time(record->op)) || calls_are_up(record));
}

static kpick_status call_entered(call *work, shape_record *record)
{
    if (work->op->is_collective) {
        const route *agreed = record->locked_in;
        return agreed && !trigger_is_due(record) ? serve_route(work, agreed)
                                                 : collective_call(work, record);
    }
    for (;;) {
        const route *to_winner = record->locked_in;
        kpick_status status = to_winner ? KPICK_OK : settle(work, record, &to_winner);
        if (status != KPICK_OK)
            return status;
        if (to_winner && !trigger_is_due(record))
            return work->op->device && watched_is_due(to_winner)
                       ? call_for_watch(work, to_winner->runner)
                       : serve_route(work, to_winner);
        if (call_while_racing(work, record, &status))
            return status;
    }
}

kpick_status live_call(call *work, shape_record *record)
{
    kpick_status status = call_enter(work);
    if (status != KPICK_OK)
        return status;
    status = record ? call_entered(work, record) : serve_unrecorded(work);
    call_leave(work);
    return status;
}

kpick_status live_call_bound(binding *bound, void *args, void *stream)
{
    kpick_status status = binding_refresh(bound);
    if (status != KPICK_OK)
        return status;
    call work = call_for(bound, args, stream);
    return live_call(&work, bound->record);
}

int live_enter(void *args, const kpick_launch *launch)
{
    return (int)live_call_bound(launch->user, args, NULL);
}
