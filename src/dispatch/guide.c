#include "dispatch/guide.h"

#include <stdlib.h>

#include "dispatch/points.h"
#include "dispatch/shape.h"

/* Brings the prospects into line with the candidates. */
static outlook *outlook_for(shape_record *record, bool may_check)
{
    outlook *shape = &record->prospects;
    const candidate *fallback = record->op->rank ? shape_fallback(record) : NULL;
    uint32_t count = record->candidate_count;
    if (fallback && shape->count < count) {
        prospect *grown = realloc(shape->prospects, count * sizeof *grown);
        if (!grown)
            return NULL;
        memset(grown + shape->count, 0, (count - shape->count) * sizeof *grown);
        shape->prospects = grown;
        shape->count = count;
        shape->shape = record->shape;
        shape->is_predicted = shape->is_studied = false;
    }
    if (!fallback)
        return NULL;
    shape->fallback = fallback->position;
    const candidate *reference = record_reference(record);
    may_check &= reference != NULL;
    shape->reference = reference ? reference->position : 0;
    for (const candidate *each = record->candidates; each; each = each->next) {
        shape->prospects[each->position].guess.impl = impl_or_space(each->impl)->index;
        shape->prospects[each->position].needs_check = each->is_unchecked;
        shape->prospects[each->position].is_barred =
            each->failure_code || (each->is_unchecked && !may_check) || !candidate_leads(each) ||
            !points_can_afford(each);
    }
    return shape;
}

static outlook *outlook_of(shape_record *record)
{
    return outlook_for(record, !record->op->context->frozen);
}

static candidate *candidate_at(const shape_record *record, uint32_t position)
{
    candidate *each = record->candidates;
    while (each->position != position)
        each = each->next;
    return each;
}

/* The ranks of a collective op agree on their guess, which is theirs until they agree again. */
static candidate *follow_outlook(shape_record *record, const outlook *shape)
{
    candidate *server = candidate_at(record, outlook_server(shape));
    if (server == record->best_guess || record->is_agreed)
        return server;
    for (candidate *each = record->candidates; each; each = each->next)
        candidate_set_preference(each, outlook_cost_ns(shape, each->position));
    shape_apply(record, (shape_event){EVENT_GUESSED, .who = server});
    return server;
}

candidate *guide_predict(shape_record *record)
{
    const kpick_op *op = record->op;
    outlook *shape = op->model.costs ? outlook_of(record) : NULL;
    if (!shape && record->prospects.is_predicted) {
        record->prospects.is_predicted = false;
        shape_apply(record, (shape_event){.kind = EVENT_GUESSED});
    }
    if (!shape)
        return NULL;
    if (!shape->is_predicted || op->context->frozen)
        outlook_predict(shape, &op->model);
    return follow_outlook(record, shape);
}

candidate *guide_advise(shape_record *record, bool may_time, bool may_check, advice *out)
{
    /* A check repays only a shape that comes again, which this one has or most others do. */
    const ledger *account = &record->op->model.account;
    may_check &= record->prospects.calls > 0 || account->balance_ns > 0 ||
                 account->calls >= 2 * (double)record->op->records.met.count;
    outlook *shape = outlook_for(record, may_check && may_time);
    *out = (advice){0};
    if (!shape)
        return shape_fallback(record);
    *out = advise(&record->op->model, shape, may_time);
    follow_outlook(record, shape);
    return candidate_at(record, out->runner);
}

void guide_answer(candidate *runner, advice given, advice_answer answer)
{
    shape_record *record = runner->record;
    learner *knows = &record->op->model;
    outlook *shape =
        record->measured.winner || !candidate_leads(runner) ? NULL : outlook_of(record);
    if (!shape)
        return;
    given.runner = runner->position;
    advice_answered(knows, shape, given, answer);
    record->is_exception |=
        !given.is_trial && answer.cost_ns > 3 * given.expected_ns && given.expected_ns > 0;
    if (record->state != SHAPE_PREDICTED)
        return;
    const candidate *server = follow_outlook(record, shape);
    for (candidate *each = record->candidates; each; each = each->next)
        if (each->impl->desc.release)
            each->is_spare = each != server && outlook_is_done_with(shape, knows, each->position);
}

void guide_narrow_field(shape_record *record)
{
    const outlook *shape = outlook_of(record);
    const learner *knows = &record->op->model;
    for (candidate *each = shape ? record->candidates : NULL; each; each = each->next) {
        if (!candidate_is_open(each) || outlook_may_win(shape, knows, each->position))
            continue;
        uint32_t runs = shape->prospects[each->position].runs;
        double cost_ns = outlook_cost_ns(shape, each->position);
        shape_apply(
            record,
            (shape_event){
                EVENT_SET_ASIDE, .who = each,
                .report = {.estimate_ns = runs ? cost_ns : 0, .trials = runs, .samples = runs},
                .predicted_ns = noise_allows_verdict(&knows->noise, runs) ? 0 : cost_ns});
    }
}

void guide_spare_builds(shape_record *record)
{
    const outlook *shape = &record->prospects;
    for (candidate *each = record->candidates; each; each = each->next) {
        if (!candidate_is_open(each) || each->sits_out || each == record->measured.winner ||
            points_can_afford(each))
            continue;
        double cost_ns = each->position < shape->count ? outlook_cost_ns(shape, each->position) : 0;
        shape_apply(record,
                    (shape_event){EVENT_SET_ASIDE, .who = each,
                                  .predicted_ns =
                                      cost_ns > 0 ? cost_ns : fmax((double)each->listed_ns, 1)});
    }
}

static bool has_faster_sibling(const lineup *field, uint32_t entrant)
{
    const impl *family = field->entrants[entrant]->impl->family;
    double own_ns = race_report(field->race, entrant).estimate_ns;
    for (uint32_t i = 0; family && i < field->rules.entrants; i++) {
        entrant_report other = race_report(field->race, i);
        if (field->entrants[i]->impl->family == family && other.samples &&
            other.estimate_ns < own_ns)
            return true;
    }
    return false;
}

void guide_learn_race(const shape_record *record, const lineup *field)
{
    kpick_op *op = record->op;
    for (uint32_t i = 0; op->rank && i < field->rules.entrants; i++) {
        entrant_report report = race_report(field->race, i);
        op->model.account.work_ns += report.estimate_ns * report.trials;
        if (report.samples > 0 && !field->entrants[i]->failure_code &&
            !has_faster_sibling(field, i))
            learner_add(&op->model,
                        (model_point){record->shape, impl_or_space(field->entrants[i]->impl)->index,
                                      report.estimate_ns, 0});
    }
}
