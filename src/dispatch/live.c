#include "dispatch/live.h"

#include "dispatch/lineup.h"
#include "dispatch/serve.h"

/* What one call will run. */
typedef struct {
    candidate *runner;
    bool is_trial;
    bool check_threads;
    bool concluded;
    race_trial trial;
    uint32_t opening;
} assignment;

/* Without memory for a race the call is still served, and the next one tries again. */
static assignment assign(shape_record *record, double resolution_ns, uint64_t now_ns)
{
    assignment task = {.runner = record_fallback(record)};
    if (record->tuners > 0)
        return task;
    if (!record->live)
        record->live = lineup_create(record, 0, resolution_ns);
    lineup *field = record->live;
    if (!field)
        return task;

    race_step step = race_next(field->race, &task.trial);
    if (step == RACE_OVER) {
        task.concluded = lineup_conclude(record, field, now_ns);
        task.runner = record_fallback(record);
    } else if (step == RACE_RUN) {
        task.runner = field->entrants[task.trial.entrant];
        task.is_trial = true;
        task.check_threads = task.runner->was_stalled;
        task.opening = record->opening;
        field->trials_out++;
    } else {
        task.runner = field->entrants[race_leader(field->race)];
    }
    return task;
}

typedef struct {
    sample taken;
    int code;
    bool served; /* by this impl, or by another after it declined */
    uint64_t mark;
} outcome;

/* Returns whether the trial counted as a warmup. */
static bool answer(lineup *field, const assignment *task, const outcome *result)
{
    field->trials_out--;
    if (task->runner->failure_code)
        race_withdraw(field->race, task->trial.entrant);
    if (result->code == 0 && !lineup_trial_was_nested(&field->rules, task->trial, result->mark))
        return race_record(field->race, task->trial, result->taken);
    /* A call that nobody could serve counts against nobody. */
    if (result->code == KPICK_DECLINE && result->served)
        race_decline(field->race, task->trial);
    else
        race_void(field->race, task->trial);
    return false;
}

static void report(shape_record *record, const assignment *task, const outcome *result)
{
    bool warmup = false, concluded = false;
    uint64_t now_ns = op_trigger_time(record->op);
    /* The trial must be answered even if there is no memory to bring the record up to date. */
    if (record_lock(record) != KPICK_OK)
        pthread_mutex_lock(record->op->lock);
    task->runner->was_stalled |= result->taken.quality == SAMPLE_STALLED;
    lineup *field = record->opening == task->opening ? record->live : NULL;
    if (field) {
        warmup = answer(field, task, result);
        if (race_verdict_of(field->race) != RACE_UNDECIDED && !record->stale)
            concluded = lineup_conclude(record, field, now_ns);
        else
            lineup_share_ranking(field);
    }
    pthread_mutex_unlock(record->op->lock);

    lineup_log_trial(task->runner, task->trial, warmup, result->taken, result->code);
    if (concluded)
        lineup_announce(record);
}

static kpick_status run_trial(shape_record *record, const assignment *task, void *args)
{
    const kpick_target *target = &task->runner->direct.target;
    outcome result = {.mark = lineup_mark_trial()};
    stopwatch timer;
    stopwatch_start(&timer, &record->op->context->clock, task->check_threads);
    result.code = target->run(args, &target->launch);
    result.taken = stopwatch_stop(&timer);

    kpick_status status =
        result.code == 0 ? KPICK_OK : serve_recover(task->runner, args, result.code, true);
    result.served = status == KPICK_OK;
    report(record, task, &result);
    return status;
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

/* Returns false if the record has meanwhile settled on something that a call can simply run. */
static bool call_while_racing(shape_record *record, void *args, kpick_status *status)
{
    kpick_op *op = record->op;
    /* A quarter of a reading's cost is about as finely as single runs can be told apart. */
    double resolution_ns = host_clock_read_cost(&op->context->clock) / 4;
    uint64_t now_ns = op_trigger_time(op);
    *status = record_lock(record);
    if (*status != KPICK_OK)
        return true;
    if (record->until_trigger && (time_is_up(record, now_ns) || record->calls_left < 0)) {
        record->rerace_due = true;
        record_publish(record);
    }
    assignment task = {0};
    if (record_wants_race(record))
        task = assign(record, resolution_ns, now_ns);
    pthread_mutex_unlock(op->lock);

    if (task.concluded)
        lineup_announce(record);
    if (!task.runner)
        return false;
    *status =
        task.is_trial ? run_trial(record, &task, args) : serve_route(&task.runner->direct, args);
    return true;
}

/* Brings the record up to date without reading a clock, which only a race may do. Returns false if
 * it needs trials or has a trigger to check. */
static bool call_if_settled(shape_record *record, void *args, kpick_status *status)
{
    *status = record_lock(record);
    if (*status != KPICK_OK)
        return true;
    bool can_serve = record_can_serve(record);
    bool settled = !record_wants_race(record) && !record->until_trigger;
    const candidate *winner = record_decision(record).winner;
    pthread_mutex_unlock(record->op->lock);
    if (settled)
        *status = can_serve ? serve_route(&winner->direct, args) : serve_refuse(record);
    return settled;
}

int live_enter(void *args, const kpick_launch *launch)
{
    shape_record *record = launch->user;
    kpick_status status = KPICK_OK;
    for (;;) {
        const route *to_winner = record->until_trigger;
        if (!to_winner) {
            if (call_if_settled(record, args, &status))
                return (int)status;
            to_winner = record->until_trigger;
        }
        if (to_winner && !time_is_up(record, op_trigger_time(record->op)) && !calls_are_up(record))
            return (int)serve_route(to_winner, args);
        if (call_while_racing(record, args, &status))
            return (int)status;
    }
}
