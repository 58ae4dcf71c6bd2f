#include "dispatch/lineup.h"

#include <stdlib.h>

#include "support/random.h"

static uint64_t seed_for(const shape_record *record)
{
    const kpick_op *op = record->op;
    uint64_t seed = op->is_collective ? op->agreed_seed : op->context->seed;
    for (const char *at = op->name; *at; at++)
        seed = random_next(&seed) + (unsigned char)*at;
    return random_next(&seed) + shape_hash(record_shape(record), op->rank) + record->races;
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

static void fill(lineup *field, const shape_record *record, candidate *fallback)
{
    race_rules *rules = &field->rules;
    /* Exact counts promise an order of trials, which heats would break. */
    enum { MOST_STATES = 8 };
    uint32_t states = 0;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!candidate_is_usable(each) || each->sits_out || each->lost_heat)
            continue;
        if (each->impl->desc.release && ++states > MOST_STATES && !rules->active_trials &&
            !record->op->is_collective)
            field->is_heat = true;
        else
            field->entrants[rules->entrants++] = each;
    }
    if (rules->entrants == 0)
        field->entrants[rules->entrants++] = fallback;
    if (record->op->is_collective)
        qsort(field->entrants, rules->entrants, sizeof(candidate *), compare_names);

    const candidate *incumbent = incumbent_of(record);
    rules->incumbent = RACE_NOBODY;
    for (uint32_t i = 0; i < rules->entrants; i++) {
        if (field->entrants[i] == fallback) {
            rules->fallback = i;
            rules->fallback_runs_first = fallback == record->best_guess || record->challenger;
        }
        if (field->entrants[i] == incumbent)
            rules->incumbent = i;
    }

    /* The reference has had its one run. */
    const op_check *check = record->op->check;
    const candidate *first = field->entrants[0];
    rules->times_a_lone_entrant = !check || !first || first->impl != check->reference;
}

lineup *lineup_create(const shape_record *record, candidate *fallback, double budget_ns,
                      double resolution_ns)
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
        /* A host's coarse clock could hide a tenfold difference. */
        .ties_within_resolution =
            resolution_ns > 0 && (record->method.clock == TIMED_BY_EVENTS || resolution_ns < 20),
    };
    fill(field, record, record->challenger ? record->challenger : fallback);
    enum { CHALLENGE_BLOCKS = 48 };
    if (record->challenger)
        rules->max_trials = CHALLENGE_BLOCKS * (1U + record->challenger->audited.defeats);
    /* A flush of the CPU's caches takes milliseconds, which no sample shows the race. */
    enum { FLUSHED_TRIALS_EACH = 40 };
    if (!rules->max_trials && record->method.flushes && record->method.clock == TIMED_ON_HOST)
        rules->max_trials = FLUSHED_TRIALS_EACH * rules->entrants;

    field->race = race_create(rules);
    if (!field->race) {
        free(field);
        return NULL;
    }
    for (uint32_t i = 0; i < rules->entrants && !record->challenger; i++)
        race_set_surcharge(field->race, i, field->entrants[i]->surcharge_ns);
    return field;
}

void lineup_destroy(lineup *field)
{
    if (field)
        race_destroy(field->race);
    free(field);
}

static size_t size_for(uint32_t entrants, uint32_t rows, bool has_conditions)
{
    return sizeof(race_story) + entrants * sizeof(story_entrant) + rows * sizeof(race_entry) +
           has_conditions * sizeof(race_conditions);
}

race_story *story_of(const lineup *field, const race_conditions *seen)
{
    uint32_t entrants = field->rules.entrants, count;
    const race_entry *rows = race_history(field->race, &count);
    race_story *story = malloc(size_for(entrants, count, seen != NULL));
    if (!story)
        return NULL;
    *story = (race_story){field->rules,
                          count,
                          (uint8_t)race_verdict_of(field->race),
                          race_history_is_complete(field->race),
                          record_has_unchecked(field->entrants[0]->record),
                          false,
                          seen != NULL};
    for (uint32_t i = 0; i < entrants; i++) {
        entrant_report report = race_report(field->race, i);
        story->entrants[i] =
            (story_entrant){field->entrants[i]->impl->index, report.state, report.estimate_ns};
    }
    if (count > 0)
        memcpy(story->entrants + entrants, rows, count * sizeof *rows);
    if (seen)
        memcpy((char *)story + size_for(entrants, count, false), seen, sizeof *seen);
    return story;
}

race_story *story_copy(const race_story *story)
{
    size_t size = size_for(story->rules.entrants, story->row_count, story->has_conditions);
    race_story *copy = malloc(size);
    return copy ? memcpy(copy, story, size) : NULL;
}
