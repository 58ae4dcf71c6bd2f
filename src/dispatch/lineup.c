#include "dispatch/lineup.h"

#include <stdio.h>
#include <stdlib.h>

#include "dispatch/cached.h"
#include "dispatch/story.h"
#include "support/random.h"
#include "support/text.h"

static _Thread_local uint64_t trials_on_this_thread;

uint64_t lineup_mark_trial(void)
{
    return ++trials_on_this_thread;
}

bool lineup_trial_was_nested(uint64_t mark)
{
    return trials_on_this_thread != mark;
}

bool lineup_may_void(const lineup *field, race_trial trial)
{
    /* An impl may meet new inner shapes for ever, and must still be measured. */
    enum { MOST_VOIDED = 64 };
    return !field->rules.active_trials && trial.number < MOST_VOIDED;
}

static uint64_t seed_for(const shape_record *record)
{
    const kpick_op *op = record->op;
    uint64_t seed = op->is_collective ? op->agreed_seed : op->context->seed;
    for (const char *at = op->name; *at; at++)
        seed = random_next(&seed) + (unsigned char)*at;
    return random_next(&seed) + shape_hash(record_shape(record), op->rank) + record->races;
}

/* With no decision yet, only a reference that its one run put out is marked slower. */
static bool enters(const candidate *who)
{
    const shape_record *record = who->record;
    bool close_rivals_only = record_will_retry(record) || !record->measured.winner;
    return candidate_is_usable(who) && !(close_rivals_only && who->state == KPICK_STATE_SLOWER);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(candidate *const *)a)->impl->desc.name,
                  (*(candidate *const *)b)->impl->desc.name);
}

static const candidate *incumbent_of(const shape_record *record)
{
    if (candidate_is_usable(record->earlier_winner))
        return record->earlier_winner;
    /* For a collective op, the guess is the default that the ranks agreed on. */
    return record->op->is_collective ? record->best_guess
                                     : record_candidate_for(record, record->op->declared_default);
}

static void fill(lineup *field, const shape_record *record)
{
    race_rules *rules = &field->rules;
    candidate *fallback = record_fallback(record);
    for (candidate *each = record->candidates; each; each = each->next)
        if (enters(each))
            field->entrants[rules->entrants++] = each;
    if (rules->entrants == 0)
        field->entrants[rules->entrants++] = fallback;
    if (record->op->is_collective)
        qsort(field->entrants, rules->entrants, sizeof(candidate *), compare_names);

    const candidate *incumbent = incumbent_of(record);
    rules->incumbent = RACE_NOBODY;
    for (uint32_t i = 0; i < rules->entrants; i++) {
        if (field->entrants[i] == fallback) {
            rules->fallback = i;
            rules->fallback_runs_first = fallback == record->best_guess;
        }
        if (field->entrants[i] == incumbent)
            rules->incumbent = i;
    }

    /* The reference has had its one run. */
    const op_check *check = record->op->check;
    rules->times_a_lone_entrant = !check || field->entrants[0]->impl != check->reference;
}

lineup *lineup_create(shape_record *record, double budget_ns, double resolution_ns)
{
    lineup *field = calloc(1, sizeof *field + record->candidate_count * sizeof(candidate *));
    if (!field)
        return NULL;

    const kpick_policy *policy = &record->op->policy;
    race_rules *rules = &field->rules;
    *rules = (race_rules){
        .seed = seed_for(record),
        .active_trials = policy->active_trials,
        .warmup_trials = record->races ? policy->rerace_warmup_trials : policy->warmup_trials,
        .max_trials = policy->max_trials,
        .budget_ns = budget_ns,
        .resolution_ns = resolution_ns,
    };
    fill(field, record);
    /* A flush of the CPU's caches takes milliseconds, which no sample shows the race. */
    enum { FLUSHED_TRIALS_EACH = 40 };
    if (!rules->max_trials && record->method.flushes && record->method.clock == TIMED_ON_HOST)
        rules->max_trials = FLUSHED_TRIALS_EACH * rules->entrants;

    field->race = race_create(rules);
    if (!field->race) {
        free(field);
        return NULL;
    }
    for (uint32_t i = 0; i < rules->entrants; i++)
        race_set_surcharge(field->race, i, field->entrants[i]->surcharge_ns);
    return field;
}

void lineup_destroy(lineup *field)
{
    if (field)
        race_destroy(field->race);
    free(field);
}

void lineup_withdraw(lineup *field, const candidate *who)
{
    for (uint32_t i = 0; i < field->rules.entrants; i++)
        if (field->entrants[i] == who)
            race_withdraw(field->race, i);
}

void lineup_share_ranking(lineup *field)
{
    if (field->reviews_seen == race_reviews(field->race))
        return;
    field->reviews_seen = race_reviews(field->race);
    for (uint32_t i = 0; i < field->rules.entrants; i++) {
        entrant_report report = race_report(field->race, i);
        if (report.samples > 0)
            candidate_set_preference(field->entrants[i], report.estimate_ns);
    }
}

static kpick_impl_state impl_state_for(entrant_state state)
{
    static const kpick_impl_state states[] = {
        [ENTRANT_RACING] = KPICK_STATE_RACING,         [ENTRANT_WINNER] = KPICK_STATE_WINNER,
        [ENTRANT_SLOWER] = KPICK_STATE_SLOWER,         [ENTRANT_TIED] = KPICK_STATE_TIED,
        [ENTRANT_UNRESOLVED] = KPICK_STATE_UNRESOLVED, [ENTRANT_DECLINED] = KPICK_STATE_DECLINED,
        [ENTRANT_WITHDRAWN] = KPICK_STATE_FAILED,
    };
    return states[state];
}

bool lineup_conclude(shape_record *record, lineup *field, uint64_t now_ns)
{
    static const kpick_verdict verdicts[] = {
        [RACE_CLEAR] = KPICK_CLEAR,
        [RACE_TIE] = KPICK_TIE,
        [RACE_PROVISIONAL] = KPICK_PROVISIONAL,
    };
    uint32_t leader = race_leader(field->race);
    if (leader == RACE_NOBODY || field->entrants[leader]->failure_code) {
        record_forget(record);
        record_publish(record);
        return false;
    }

    kpick_verdict verdict =
        record_has_unchecked(record) ? KPICK_PROVISIONAL : verdicts[race_verdict_of(field->race)];
    for (uint32_t i = 0; i < field->rules.entrants; i++) {
        candidate *each = field->entrants[i];
        each->report = race_report(field->race, i);
        each->state = each->failure_code ? KPICK_STATE_FAILED : impl_state_for(each->report.state);
        candidate_set_preference(each, each->report.estimate_ns);
    }
    story_keep(record, field);
    record->races++;
    record->retries += field == record->live && record_will_retry(record);
    shape_decision made = {field->entrants[leader], verdict, KPICK_SOURCE_RACED};
    record_decide(record, made, now_ns);
    return true;
}

void lineup_log_trial(const candidate *runner, race_trial trial, bool warmup,
                      const run_result *result)
{
    const shape_record *record = runner->record;
    const logger *log = &record->op->context->log;
    if (!log_wants(log, KPICK_LOG_DEBUG))
        return;
    const char *name = runner->impl->desc.name;
    sample taken = result->taken;
    if (!result->measured) {
        log_message(log, KPICK_LOG_DEBUG, "%s %s: trial %u of \"%s\": %s", RECORD_LABEL(record),
                    trial.number + 1, name,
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
                RECORD_LABEL(record), trial.number + 1, name, duration_text(taken.elapsed_ns).text,
                batch, warmup ? ", warmup" : "", sample_is_possible(taken) ? "" : ", impossible",
                stalled ? ", stalled for " : "",
                stalled ? duration_text(taken.stalled_ns).text : "");
}

void lineup_announce(shape_record *record)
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
    if (context->cache)
        cached_store(record);
}
