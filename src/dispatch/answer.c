#include "dispatch/answer.h"

#include <stdio.h>

#include "dispatch/calibration_floor.h"
#include "dispatch/challenge.h"
#include "dispatch/guide.h"
#include "dispatch/lookup.h"
#include "dispatch/shape.h"
#include "dispatch/states.h"
#include "dispatch/store.h"
#include "dispatch/usage.h"
#include "dispatch/watched.h"
#include "support/text.h"

static void log_trial(const assignment *task, uint32_t number, bool warmup,
                      const run_result *result)
{
    const candidate *runner = task->runner;
    const shape_record *record = runner->record;
    const logger *log = &record->op->context->log;
    if (!log_wants(log, KPICK_LOG_DEBUG))
        return;
    const char *name = runner->impl->desc.name;
    sample taken = result->taken;
    if (!result->measured) {
        log_message(log, KPICK_LOG_DEBUG, "%s %s: trial %u of \"%s\": %s", RECORD_LABEL(record),
                    number + 1, name,
                    result->code == KPICK_DECLINE    ? "declined"
                    : result->code || result->status ? "failed"
                                                     : "not measured");
        return;
    }
    char batch[40] = "";
    if (taken.runs > 1)
        snprintf(batch, sizeof batch, " each in a batch of %u", taken.runs);
    bool stalled = taken.quality == SAMPLE_STALLED;
    log_message(log, KPICK_LOG_DEBUG, "%s %s: trial %u of \"%s\": %s%s%s%s%s%s",
                RECORD_LABEL(record), number + 1, name, duration_text(taken.elapsed_ns).text, batch,
                warmup ? ", warmup" : "", sample_is_possible(taken) ? "" : ", impossible",
                stalled ? ", stalled for " : "",
                stalled ? duration_text(taken.stalled_ns).text : "");
}

void answer_announce(shape_record *record)
{
    const kpick_context *context = record->op->context;
    if (log_wants(&context->log, KPICK_LOG_INFO)) {
        pthread_mutex_lock(record->op->lock);
        shape_decision made = record->measured;
        double estimate_ns = made.winner ? made.winner->report.estimate_ns : 0;
        pthread_mutex_unlock(record->op->lock);
        if (made.winner)
            log_message(&context->log, KPICK_LOG_INFO, "%s %s: \"%s\" wins at %s: %s",
                        RECORD_LABEL(record), made.winner->impl->desc.name,
                        duration_text(estimate_ns).text, kpick_verdict_name(made.verdict));
    }
    store_decision(record);
}

bool answer_conclude(shape_record *record, lineup *field, const race_conditions *seen,
                     uint64_t now_ns)
{
    uint32_t races = record->races;
    bool is_live = field == record->live && !record->challenger;
    double cost_ns = is_live ? usage_race_cost_ns(field) : 0;
    uint32_t trials = 0;
    for (uint32_t i = 0; is_live && !record->measured.winner && i < field->rules.entrants; i++)
        trials += race_report(field->race, i).trials;
    guide_learn_race(record, field);
    shape_apply(record, (shape_event){EVENT_RACE_OVER, .field = field, .conditions = seen,
                                      .now_ns = now_ns});
    usage_note_race(record, trials, cost_ns);
    /* Below what a call or a launch costs, any impl will do. A coarse clock may hide much more. */
    double floor_ns;
    if (record->races != races && record->measured.verdict == KPICK_CLEAR &&
        !record->op->is_collective && decision_is_below_floor(record, &floor_ns))
        shape_apply(record, (shape_event){EVENT_BELOW_FLOOR,
                                          .verdict = record->op->device || floor_ns < 1000
                                                         ? KPICK_TIE
                                                         : KPICK_PROVISIONAL});
    return record->races != races;
}

/* Returns whether the trial counted as a warmup. */
static bool tell_race(const assignment *task, const trial_outcome *outcome, sample taken)
{
    /* An impl may meet new inner shapes for ever, and must still be measured. */
    enum { MOST_VOIDED = 64 };
    lineup *field = task->field;
    bool is_void =
        outcome->nested && !field->rules.active_trials && task->trial.number < MOST_VOIDED;
    bool warmup = false;
    field->trials_out--;
    if (task->runner->failure_code)
        race_withdraw(field->race, task->trial.entrant);
    if (outcome->result.measured && !is_void)
        warmup = race_record(field->race, task->trial, taken);
    /* A call that nobody could serve counts against nobody. */
    else if (outcome->result.code == KPICK_DECLINE && outcome->served)
        race_decline(field->race, task->trial);
    else
        race_void(field->race, task->trial);

    /* Fallbacks follow the ranking so far. */
    for (uint32_t i = 0;
         field->reviews_seen != race_reviews(field->race) && i < field->rules.entrants; i++) {
        entrant_report report = race_report(field->race, i);
        if (report.samples > 0)
            candidate_set_preference(field->entrants[i], report.estimate_ns);
    }
    field->reviews_seen = race_reviews(field->race);
    return warmup;
}

static void note_run(candidate *who, const trial_outcome *outcome, sample taken)
{
    bool is_lone = taken.runs <= 1 && sample_is_possible(taken) && sample_cost(taken) > 0;
    if (outcome->result.measured && who->first_run_ns == 0)
        who->first_run_ns = is_lone ? (float)sample_cost(taken) : -1;
    /* A child's preparing does not last, and may take as long as a first run. */
    who->has_run |= outcome->result.measured && candidate_is_prepared(who);
    who->was_stalled |= taken.quality == SAMPLE_STALLED;
    who->prepare_ns = outcome->prepare_ns > 0 ? outcome->prepare_ns : who->prepare_ns;
}

/* A race's trials are charged when it is known which impl is best. */
static void note_usage(const assignment *task, const trial_outcome *outcome, bool is_live)
{
    const shape_record *record = task->runner->record;
    const candidate *winner = record->measured.winner;
    bool is_challenge = is_live && task->is_challenge && winner && task->runner != winner;
    bool is_models = task->purpose == FOR_MODEL && task->advised.is_trial;
    double best_ns = is_challenge ? winner->report.estimate_ns / task->scale
                     : is_models  ? task->advised.expected_ns
                                  : 0;
    op_usage *usage = &record->op->usage;
    usage->trials += is_challenge || is_models || (is_live && !task->is_challenge);
    if (best_ns > 0 && outcome->result.measured && sample_is_possible(outcome->result.taken))
        usage->trial_ns += fmax(0, sample_cost(outcome->result.taken) - best_ns) +
                           outcome->prepare_ns + outcome->toll_ns;
}

bool answer_take(const assignment *task, const trial_outcome *outcome)
{
    candidate *runner = task->runner;
    shape_record *record = runner->record;
    const run_result *result = &outcome->result;
    sample taken = sample_scaled(result->taken, task->scale);
    uint64_t now_ns = op_trigger_time(record->op);
    double slack_ns = task->is_challenge ? op_slack_ns(record->op) : 0;
    /* The trial must be answered even if there is no memory to bring the record up to date. */
    if (record_lock(record) != KPICK_OK)
        pthread_mutex_lock(record->op->lock);
    note_run(runner, outcome, taken);
    if (outcome->is_at_fault)
        shape_apply(record, (shape_event){EVENT_FAILED, runner, .why = "on one rank or more"});

    bool counts = task->purpose == FOR_RACE && record->opening == task->opening;
    bool is_live = counts && task->field == record->live;
    note_usage(task, outcome, is_live);
    if (task->purpose == FOR_MODEL || (is_live && result->measured))
        guide_answer(
            runner, task->advised,
            (advice_answer){
                .cost_ns = result->measured && sample_is_possible(taken) ? sample_cost(taken) : 0,
                .prepare_ns = outcome->prepare_ns,
                .toll_ns = outcome->toll_ns,
                .is_refused =
                    runner->failure_code || (result->code == KPICK_DECLINE && outcome->served)});
    bool warmup = counts && !task->is_challenge && tell_race(task, outcome, taken);
    bool is_over = task->is_challenge
                       ? is_live && challenge_take_run(task, outcome, taken, slack_ns)
                       : is_live && race_verdict_of(task->field->race) != RACE_UNDECIDED;
    bool concluded =
        is_over && !record->stale && answer_conclude(record, task->field, NULL, now_ns);
    /* An impl that is left to win may not have been prepared on every rank. */
    if (outcome->is_at_fault && !record->live)
        shape_apply(record, (shape_event){.kind = EVENT_UNAGREED});
    pthread_mutex_unlock(record->op->lock);

    if (task->purpose == FOR_RACE || task->advised.is_trial)
        log_trial(task, task->trial.number, warmup, result);
    return concluded;
}

void answer_follow(const assignment *task, const trial_outcome *outcome, bool concluded)
{
    shape_record *record = task->runner->record;
    if (concluded)
        answer_announce(record);
    if (task->advised.timing == RUN_MEASURED)
        store_model(record->op, false);
    /* A release may wait for work that never ends. */
    if (outcome->result.status == KPICK_OK)
        states_release_spare(record);
}

void answer_task(const assignment *task, const trial_outcome *outcome)
{
    if (task->purpose != FOR_WATCH)
        answer_follow(task, outcome, answer_take(task, outcome));
    else if (outcome->result.measured)
        watched_report(task->runner, sample_scaled(outcome->result.taken, task->scale));
}
