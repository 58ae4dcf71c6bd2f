#include "dispatch/driver.h"

#include "dispatch/agreement.h"
#include "dispatch/bucket.h"
#include "dispatch/calibration_list.h"
#include "dispatch/challenge.h"
#include "dispatch/failure.h"
#include "dispatch/guide.h"
#include "dispatch/index.h"
#include "dispatch/live_check.h"
#include "dispatch/lookup.h"
#include "dispatch/pending.h"
#include "dispatch/shape.h"
#include "dispatch/states.h"
#include "dispatch/store.h"
#include "support/guard.h"

/* ---- The next run -------------------------------------------------------------------------- */

race_step driver_next_trial(const call *work, lineup *field, assignment *task)
{
    race_trial trial;
    race_step step = race_next(field->race, &trial);
    if (step == RACE_RUN) {
        *task = trial_assign(work, field->entrants[trial.entrant]);
        task->purpose = FOR_RACE;
        task->field = field;
        task->trial = trial;
        task->advised.timing = RUN_MEASURED;
        field->trials_out++;
    }
    return step;
}

/* What choosing needs from the clock and the driver, which cannot be asked under the lock. */
typedef struct {
    device_timer *timer;
    bool all_live; /* the stream, and a collective op's on every rank */
    double resolution_ns;
    uint64_t now_ns;
    bool concluded;
    bool checks; /* the task's runner has yet to pass on this shape */
} occasion;

static bool can_time(const shape_record *record, const occasion *now)
{
    return record->tuners == 0 &&
           (record->method.clock == TIMED_BY_EVENTS ? now->timer != NULL : now->all_live);
}

/* Without memory for a race the call is still served, and the next one tries again. */
static assignment next_in_race(call *work, shape_record *record, double budget_ns, occasion *now)
{
    kpick_op *op = record->op;
    bool may_time = can_time(record, now);
    /* The entrants are checked first, one in each call. */
    for (candidate *each = record->live || !record_reference(record) ? NULL : record->candidates;
         each; each = each->next)
        if (each->state == KPICK_STATE_UNCHECKED && !each->sits_out && !each->is_retired)
            return trial_assign(work, may_time && now->all_live ? each : shape_server(record));
    if (may_time && !record->live) {
        if (op->spaces && record->measured.winner && !record->challenger &&
            !op->policy.active_trials)
            guide_spare_builds(record);
        double resolution_ns = calibrated_resolution_ns(op, record->method, now->resolution_ns);
        lineup *made = lineup_create(record, shape_fallback(record), budget_ns, resolution_ns);
        shape_apply(record, (shape_event){EVENT_RACE_BEGUN, .field = made});
    }
    lineup *field = record->live;
    assignment task;
    if (record->challenger) {
        if (field && may_time && challenge_next_run(work, field, &task))
            return task;
        if (field && race_verdict_of(field->race) != RACE_UNDECIDED)
            shape_apply(record, (shape_event){.kind = EVENT_SURVIVED});
        return trial_assign(work, shape_server(record));
    }
    if (field && may_time && driver_next_trial(work, field, &task) == RACE_RUN)
        return task;
    if (field && race_verdict_of(field->race) != RACE_UNDECIDED) {
        now->concluded = answer_conclude(record, field, NULL, now->now_ns);
        return (assignment){0};
    }
    if (op->is_collective && may_time)
        return (assignment){.purpose = FOR_RACE};
    return trial_assign(work, field && !op->is_collective
                                  ? field->entrants[race_leader(field->race)]
                                  : shape_server(record));
}

/* An op's first shape races at once, as every shape does under exact counts. Lets go of the lock
 * meanwhile, for a collective op. */
static kpick_status next_by_model(call *work, shape_record *record, const occasion *now,
                                  assignment *task)
{
    kpick_op *op = record->op;
    size_t limit = op->is_collective ? SIZE_MAX : op_max_shapes(op);
    bool is_exact = op->policy.active_trials, may_time = can_time(record, now);
    bool at_once = is_exact || op->rank == 0 || (!op->has_raced && !op->model.costs);
    advice advised = {.wants_race = true};
    candidate *runner = shape_server(record);
    if (op->is_collective && !may_time)
        advised.wants_race = false;
    else if (!at_once || op->records.kept_count >= limit + record->is_kept)
        runner = guide_advise(record, may_time && !is_exact, now->all_live, &advised);

    candidate *own_choice = runner;
    advice own = advised;
    kpick_status status = KPICK_OK;
    if (op->is_collective && may_time) {
        pthread_mutex_unlock(op->lock);
        status = agree_on_advice(&runner, &advised);
        pthread_mutex_lock(op->lock);
    }
    bool races = status == KPICK_OK && advised.wants_race && index_keep(record, limit);
    if (own.timing != RUN_UNTIMED && (races || runner != own_choice || status != KPICK_OK)) {
        guide_answer(own_choice, own, (advice_answer){0});
        advised = (advice){.timing = advised.timing};
    }
    if (races) {
        op->has_raced = true;
        shape_apply(record, (shape_event){.kind = EVENT_MATTERS});
        /* The ranks' models may differ, and their races may not. */
        if (!at_once && !op->is_collective)
            guide_narrow_field(record);
        if (op->spaces && !is_exact)
            guide_spare_builds(record);
    } else if (status == KPICK_OK) {
        *task = trial_assign(work, runner);
        task->purpose = advised.timing == RUN_UNTIMED ? FOR_NOBODY : FOR_MODEL;
        task->advised = advised;
    }
    return status;
}

/* Leaves the task empty if the caller should look again. */
static kpick_status choose(call *work, shape_record *record, const driver_step *step, occasion *now,
                           assignment *task)
{
    kpick_status status = record_lock(record);
    if (status != KPICK_OK)
        return status;
    uint64_t at_ns = record->rerace_at_ns;
    if (record->has_trigger && ((at_ns && now->now_ns >= at_ns) || record->calls_left < 0))
        shape_apply(record, (shape_event){.kind = EVENT_DUE});
    if (record->state == SHAPE_PREDICTED && step->races_now) {
        shape_apply(record, (shape_event){.kind = EVENT_MATTERS});
    } else if (record->state == SHAPE_PREDICTED) {
        status = next_by_model(work, record, now, task);
    } else if (record->state == SHAPE_UNSERVABLE) {
        status = refuse_shape(record, work->shape);
    } else if (record->in_force.winner && !record_is_racing(record) && !step->races_now) {
        *task = trial_assign(work, record->in_force.winner);
        task->purpose = step->for_watch && can_time(record, now) ? FOR_WATCH : FOR_NOBODY;
    }
    if (record_is_racing(record) && status == KPICK_OK)
        *task = next_in_race(work, record, step->budget_ns, now);
    now->checks = task->runner && now->all_live && record_reference(record) &&
                  !candidate_is_vouched(task->runner, work->shape);
    pthread_mutex_unlock(record->op->lock);
    now->checks = now->checks && call_supports(work, task->runner);
    return status;
}

/* ---- Running it ---------------------------------------------------------------------------- */

typedef struct {
    call *work;
    const assignment *task;
    device_timer *timer;
    trial_outcome outcome;
} guarded_trial;

static void run_guarded(void *user)
{
    guarded_trial *trial = user;
    trial->outcome = trial_run(trial->work, trial->task, trial->timer);
}

/* A race would wait for its answer for ever. */
static void abandon_guarded(void *user)
{
    const guarded_trial *trial = user;
    state_let_go(trial->task->runner);
    answer_task(trial->task, &trial->outcome);
}

/* By events, this takes over the occasion's timer, and a later call collects the answer. */
static kpick_status run_task(call *work, shape_record *record, const assignment *task,
                             occasion *now, driver_step *step)
{
    candidate *runner = task->runner;
    bool is_collective = work->op->is_collective;
    bool was_prepared = runner && candidate_is_prepared(runner);
    bool is_held = runner && call_hold(work, runner), can_run = is_held;
    kpick_status status = is_collective ? agree_to_run(record, task, &can_run) : KPICK_OK;
    if (!runner)
        return status;

    trial_outcome outcome = {.result.code = KPICK_DECLINE};
    if (can_run && status == KPICK_OK) {
        guarded_trial trial = {work, task, .timer = now->timer};
        guard_run(run_guarded, abandon_guarded, &trial);
        outcome = trial.outcome;
        outcome.prepare_ns = was_prepared ? 0 : state_prepare_ns(runner);
    }
    step->ran = can_run || !is_collective;
    if (now->timer && outcome.result.measured) {
        pending_add(work, task, now->timer, &outcome);
        now->timer = NULL;
        return KPICK_OK;
    }
    if (can_run && work->op->device && !outcome.result.measured && state_may_go(runner) &&
        outcome.result.code != KPICK_DECLINE)
        state_pin(runner, SIZE_MAX);
    if (is_held)
        state_let_go(runner);
    if (status != KPICK_OK)
        return status;

    kpick_fault fault = error_peek_fault(outcome.result.code);
    kpick_status own = step->ran ? serve_recover(work, runner, outcome.result) : KPICK_OK;
    outcome.served = own == KPICK_OK;
    if (!is_collective) {
        answer_task(task, &outcome);
        return own;
    }
    if (can_run)
        status = agree_on_outcome(task, fault, &outcome, &own);
    else
        outcome = (trial_outcome){.result.code = NO_FAILURE_CODE, .is_at_fault = true};
    bool concluded = status == KPICK_OK && answer_take(task, &outcome);
    if (status == KPICK_OK && task->purpose == FOR_RACE)
        status = agree_on_race(record);
    answer_follow(task, &outcome, concluded && status == KPICK_OK);
    step->is_own = status == KPICK_OK;
    return step->is_own ? own : status;
}

/* Collects finished trials, and asks the driver, the clock and the other ranks what choosing needs.
 */
static kpick_status prepare_occasion(call *work, shape_record *record, occasion *now)
{
    kpick_op *op = work->op;
    if (op->is_collective)
        return agree_on_standing(work, record, &now->all_live);
    /* Another process may have decided a shape that this one only predicts. */
    if (++record->slow_calls % 16 == 0 && !record->is_kept)
        store_refresh(op);
    now->all_live = call_stream_kind(work) == STREAM_LIVE;
    now->now_ns = op_trigger_time(op);
    /* A quarter of a reading's cost is about as finely as single runs can be told apart. */
    now->resolution_ns = op->context->frozen ? 0 : host_clock_read_cost(&op->context->clock) / 4;
    if (!op->device || call_stream_kind(work) == STREAM_CAPTURING)
        return KPICK_OK;
    kpick_status status = pending_collect(work, answer_task);
    pthread_mutex_lock(op->lock);
    bool by_events = record->method.clock == TIMED_BY_EVENTS;
    pthread_mutex_unlock(op->lock);
    if (status == KPICK_OK && by_events) {
        now->timer = pending_reserve(op);
        now->resolution_ns = op->device->info.event_resolution_ns;
    }
    return status;
}

kpick_status driver_call(call *work, shape_record *record, driver_step *step)
{
    kpick_op *op = work->op;
    occasion now = {0};
    assignment task = {0};
    step->ran = step->is_own = false;
    kpick_status status = prepare_occasion(work, record, &now);
    if (status == KPICK_OK)
        status = choose(work, record, step, &now, &task);
    if (now.concluded) {
        answer_announce(record);
        states_release_spare(record);
    }

    /* A state that may be released needs to know when its run is over. */
    bool is_timed =
        task.purpose != FOR_NOBODY || (task.runner && now.timer && state_may_go(task.runner));
    if (now.timer && !(is_timed && !now.checks && task.method.clock == TIMED_BY_EVENTS)) {
        pending_cancel(op, now.timer);
        now.timer = NULL;
        is_timed = task.purpose != FOR_NOBODY;
    }
    if (now.checks) {
        step->ran = step->is_own = true;
        status = live_check(work, &task);
    } else if (is_timed) {
        status = run_task(work, record, &task, &now, step);
    } else if (task.runner) {
        step->ran = step->is_own = true;
        status = serve_with(work, task.runner, false);
    }
    if (now.timer)
        pending_cancel(op, now.timer);

    /* After a failure to agree, the ranks start again from what they can all see. */
    if (op->is_collective && status != KPICK_OK && !step->is_own) {
        pthread_mutex_lock(op->lock);
        shape_apply(record, (shape_event){.kind = EVENT_UNAGREED});
        pthread_mutex_unlock(op->lock);
    }
    return status;
}
