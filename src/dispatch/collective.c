#include "dispatch/collective.h"

#include "dispatch/agreement.h"
#include "dispatch/failure.h"
#include "dispatch/lineup.h"
#include "dispatch/prepare.h"
#include "dispatch/trial.h"
#include "support/text.h"

/* What the ranks tell each other of a trial; the worst counts. */
enum { FINE, NOT_MEASURED, FAILED, AT_FAULT };

/* Needs the lock. With no runner, this rank cannot go on. */
static assignment next_trial(shape_record *record, double budget_ns)
{
    if (!record->live)
        record->live = lineup_create(record, budget_ns, 0);
    race_trial trial;
    if (!record->live || race_next(record->live->race, &trial) != RACE_RUN)
        return (assignment){0};
    assignment task = trial_assign(record->live->entrants[trial.entrant]);
    task.trial = trial;
    return task;
}

static uint64_t judge_result(run_result result)
{
    if (result.code == 0 && result.status == KPICK_OK)
        return result.measured && sample_is_possible(result.taken) ? FINE : NOT_MEASURED;
    if (result.status != KPICK_OK)
        return result.hung ? AT_FAULT : FAILED;
    return error_peek_fault(result.code) == KPICK_FAULT_IMPL ? AT_FAULT : FAILED;
}

/* Ranks wait for each other inside such an impl, so no stall can be taken off. */
static run_result run_timed(call *work, const assignment *task)
{
    kpick_target target = task->runner->direct.target;
    target.launch.shape = work->shape;
    const host_clock *clock = &work->op->context->clock;
    if (work->op->device) {
        trial_label label;
        device_run run = trial_on_device(work, task, &target, &label);
        return device_run_by_wall(&run, clock);
    }
    run_result result = trial_on_host(work, task, &target);
    result.taken.stalled_ns = 0;
    return result;
}

/* Gives the race what the ranks agreed, and checks that all their races still match. */
static kpick_status answer(shape_record *record, const assignment *task, uint64_t worst,
                           uint64_t slowest_ns)
{
    const kpick_op *op = record->op;
    run_result shared = {.measured = worst == FINE,
                         .code = worst > NOT_MEASURED,
                         .taken = {(double)slowest_ns, 0, 1, SAMPLE_UNCHECKED}};
    bool warmup = false;
    pthread_mutex_lock(op->lock);
    task->runner->has_run |= shared.measured;
    if (shared.measured)
        warmup = race_record(record->live->race, task->trial, shared.taken);
    else
        race_void(record->live->race, task->trial);
    /* If it was the standing winner, this ends the race too. */
    if (worst == AT_FAULT)
        candidate_exclude(task->runner, KPICK_STATE_FAILED, "on one rank or more");
    lineup *field = record->live;
    race_verdict verdict = field ? race_verdict_of(field->race) : RACE_UNDECIDED;
    uint64_t state = field ? (uint64_t)race_leader(field->race) << 8 | verdict : 0;
    bool is_over = !field || verdict != RACE_UNDECIDED;
    if (worst == AT_FAULT)
        record_publish(record);
    pthread_mutex_unlock(op->lock);
    lineup_log_trial(task->runner, task->trial, warmup, &shared);

    bool same = false;
    kpick_status status = agree_whether_same(op, state, &same);
    if (status == KPICK_OK && !same)
        status = error_set(KPICK_ERROR_DISAGREEMENT, "%s %s: the ranks' races have parted",
                           RECORD_LABEL(record));
    pthread_mutex_lock(op->lock);
    bool concluded = status == KPICK_OK && field && is_over && lineup_conclude(record, field, 0);
    /* An impl that wins because the others failed may not have been prepared yet. */
    if (is_over && worst == AT_FAULT) {
        record->is_agreed = false;
        record_publish(record);
    }
    pthread_mutex_unlock(op->lock);
    if (concluded)
        lineup_announce(record);
    return status;
}

/* Sets *ran if the impl ran, and *own to how that went. The result is the agreement's status. */
static kpick_status run_trial(call *work, shape_record *record, double budget_ns, bool *ran,
                              kpick_status *own)
{
    const kpick_op *op = work->op;
    pthread_mutex_lock(op->lock);
    assignment task = next_trial(record, budget_ns);
    pthread_mutex_unlock(op->lock);

    /* This is a barrier too, so that no rank is charged for waiting on one that came late. */
    bool can_run = task.runner && call_can_run(work, task.runner);
    uint64_t name = task.runner ? agreed_name(task.runner->impl) : 0;
    uint64_t before[] = {!task.runner, !can_run, name, ~name};
    kpick_status status = agree_on_greatest(op, before, 4);
    if (status != KPICK_OK)
        return status;
    if (!task.runner || before[0])
        return error_set(KPICK_ERROR_NO_MEMORY, "%s %s: a rank is out of memory",
                         RECORD_LABEL(record));
    if (before[2] != ~before[3])
        return error_set(KPICK_ERROR_DISAGREEMENT,
                         "%s %s: the ranks were about to run different impls",
                         RECORD_LABEL(record));
    if (before[1])
        return answer(record, &task, AT_FAULT, 0);

    *ran = true;
    run_result result = run_timed(work, &task);
    uint64_t after[] = {judge_result(result), 0};
    after[1] = after[0] == FINE ? (uint64_t)result.taken.elapsed_ns : 0;
    *own = serve_recover(work, task.runner, result);
    status = agree_on_greatest(op, after, 2);
    if (status != KPICK_OK)
        return status;
    if (*own == KPICK_OK && after[0] >= FAILED)
        *own = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: impl \"%s\" failed on another rank",
                         RECORD_LABEL(record), task.runner->impl->desc.name);
    return answer(record, &task, after[0], after[1]);
}

/* After a failure to agree, the ranks start again from what they can all see. */
static kpick_status start_over(shape_record *record, kpick_status status)
{
    pthread_mutex_lock(record->op->lock);
    record->is_agreed = false;
    record_publish(record);
    pthread_mutex_unlock(record->op->lock);
    return status;
}

typedef struct {
    const candidate *server; /* NULL: every impl has failed */
    bool wants_race;
    bool is_provisional;
} standing;

/* A winner that no trial has run, such as a cached one, may fail to prepare on some rank. The ranks
 * then drop it, and must agree again. */
static kpick_status prepare_winner(call *work, shape_record *record)
{
    const kpick_op *op = work->op;
    pthread_mutex_lock(op->lock);
    candidate *winner = record_decision(record).winner;
    pthread_mutex_unlock(op->lock);
    if (!winner)
        return KPICK_OK;
    uint64_t failed =
        call_stream_kind(work) != STREAM_CAPTURING && prepare_candidate(winner) != KPICK_OK;
    kpick_status status = agree_on_greatest(op, &failed, 1);
    if (status == KPICK_OK && !failed)
        return KPICK_OK;
    if (status == KPICK_OK && op->forced)
        status = error_set(KPICK_ERROR_IMPL_FAILED,
                           "%s %s: the forced impl \"%s\" failed to prepare on some rank",
                           RECORD_LABEL(record), winner->impl->desc.name);
    pthread_mutex_lock(op->lock);
    if (status == KPICK_OK)
        candidate_exclude(winner, KPICK_STATE_FAILED, "it could not be prepared on some rank");
    pthread_mutex_unlock(op->lock);
    return start_over(record, status);
}

static kpick_status find_standing(call *work, shape_record *record, standing *out)
{
    kpick_status status = KPICK_OK;
    while (status == KPICK_OK && !record->is_agreed) {
        status = agree_on_record(record);
        if (status == KPICK_OK)
            status = prepare_winner(work, record);
    }
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(record->op->lock);
    if (record->has_trigger && record->calls_left < 0) {
        record->rerace_due = true;
        record_publish(record);
    }
    shape_decision now = record_decision(record);
    *out = (standing){record_server(record), record_wants_race(record),
                      now.source == KPICK_SOURCE_RACED && now.verdict == KPICK_PROVISIONAL};
    pthread_mutex_unlock(record->op->lock);
    return out->server ? KPICK_OK : refuse_shape(record, record_shape(record));
}

/* Whether every rank's stream can be timed. */
static kpick_status agree_on_streams(call *work, bool *all_live)
{
    uint64_t some_are_not = call_stream_kind(work) != STREAM_LIVE;
    kpick_status status =
        work->op->device ? agree_on_greatest(work->op, &some_are_not, 1) : KPICK_OK;
    *all_live = !some_are_not;
    return status;
}

kpick_status collective_call(call *work, shape_record *record)
{
    for (;;) {
        standing now;
        bool may_race = false, ran = false;
        kpick_status status = find_standing(work, record, &now), own = KPICK_OK;
        if (status == KPICK_OK && now.wants_race)
            status = agree_on_streams(work, &may_race);
        if (status != KPICK_OK)
            return status;
        if (!may_race)
            return serve_route(work, &now.server->direct);
        status = run_trial(work, record, 0, &ran, &own);
        if (status != KPICK_OK)
            return start_over(record, status);
        if (ran)
            return own;
    }
}

kpick_status collective_tune(call *work, shape_record *record)
{
    const kpick_op *op = work->op;
    bool all_live = false, ran = false;
    kpick_status status = agree_on_streams(work, &all_live);
    if (status == KPICK_OK && !all_live)
        return error_set(KPICK_ERROR_INVALID,
                         "cannot tune \"%s\" while a rank's stream is being captured or recorded",
                         op->name);

    for (uint32_t races = record->races; status == KPICK_OK;) {
        standing now;
        status = find_standing(work, record, &now);
        if (status != KPICK_OK ||
            !(now.wants_race || (now.is_provisional && record->races == races)))
            break;
        if (op->reset)
            op->reset(work->args, work->shape, op->user);
        kpick_status own = KPICK_OK;
        status = run_trial(work, record, op_tune_budget_ns(op), &ran, &own);
        if (status != KPICK_OK)
            start_over(record, status);
    }
    if (ran && op->reset)
        op->reset(work->args, work->shape, op->user);
    return status;
}
