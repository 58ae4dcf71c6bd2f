#include "evidence/crossovers/survey.h"

#include <jansson.h>
#include <stdlib.h>

static const kpick_impl_evidence *choice_of(const evidence_decision *decision)
{
    uint32_t impl = decision->winner == EVIDENCE_NO_IMPL ? decision->prediction : decision->winner;
    return impl == EVIDENCE_NO_IMPL ? NULL : &decision->impls[impl];
}

static double time_of(const kpick_impl_evidence *seen)
{
    return seen->estimate_ns > 0 ? seen->estimate_ns : seen->predicted_ns;
}

bool survey_takes(const evidence_decision *decision)
{
    return choice_of(decision) && !decision->failure && decision->source != KPICK_SOURCE_FORCED &&
           decision->source != KPICK_SOURCE_DEFAULT;
}

double decision_time_ns(const evidence_decision *decision)
{
    return time_of(choice_of(decision)) * (decision->calls > 0 ? decision->calls : 1);
}

static float cost_of(const kpick_impl_evidence *seen, const kpick_impl_evidence *chosen)
{
    kpick_impl_state state = seen->state;
    if (seen != chosen && (state == KPICK_STATE_UNSUPPORTED || state == KPICK_STATE_FAILED ||
                           state == KPICK_STATE_REJECTED || state == KPICK_STATE_DECLINED ||
                           state == KPICK_STATE_UNCHECKED))
        return INFINITY;
    if (time_of(seen) == 0)
        return NAN;
    float cost = (float)log(time_of(seen));
    /* The race knows better than its estimates what a tie is. */
    return state == KPICK_STATE_TIED && time_of(chosen) > 0
               ? fminf(cost, (float)log(time_of(chosen)) + NEAR_TIE / 2)
               : cost;
}

static void add_site(survey *self, const evidence_decision *decision, const json_t *places)
{
    const kpick_impl_evidence *chosen = choice_of(decision);
    const json_t *choice = json_object_get(places, chosen->name);
    if (!choice)
        return;
    float *costs = self->costs + self->count * self->impl_count;
    for (uint32_t i = 0; i < self->impl_count; i++)
        costs[i] = INFINITY;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const json_t *place = json_object_get(places, decision->impls[i].name);
        if (place)
            costs[json_integer_value(place)] = cost_of(&decision->impls[i], chosen);
    }
    self->sites[self->count++] =
        (site){decision->shape, costs, (uint32_t)json_integer_value(choice), decision};
}

bool survey_open(const evidence_decision *const *decisions, size_t count, survey *out)
{
    *out = (survey){.example = decisions[0], .rank = decisions[0]->rank};
    json_t *places = json_object();
    bool has_memory = true;
    for (size_t i = 0; i < count && has_memory; i++) {
        const char *name = choice_of(decisions[i])->name;
        out->shape_names = out->shape_names ? out->shape_names : decisions[i]->shape_names;
        if (json_object_get(places, name) || out->impl_count == SURVEY_MAX_IMPLS)
            continue;
        has_memory = json_object_set_new(places, name, json_integer(out->impl_count)) == 0;
        out->impls[out->impl_count++] = name;
    }
    out->sites = calloc(count + 1, sizeof *out->sites);
    out->costs = calloc(count * out->impl_count + 1, sizeof *out->costs);
    has_memory = has_memory && out->sites && out->costs;
    for (size_t i = 0; i < count && has_memory; i++)
        add_site(out, decisions[i], places);
    json_decref(places);
    return has_memory;
}

void survey_close(survey *self)
{
    free(self->sites);
    free(self->costs);
}
