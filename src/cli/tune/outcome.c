#include "cli/tune/outcome.h"

#include <stdlib.h>
#include <string.h>

#include "cache/search_log.h"
#include "cli/base/output.h"
#include "evidence/decision_json.h"
#include "support/json.h"

static json_t *no_decision(void)
{
    return json_pack("{s:n, s:n, s:n, s:n, s:b, s:n, s:[]}", "winner", "verdict", "source",
                     "time_ns", "verified", false, "validity", "warnings");
}

json_t *entry_create(const char *op, const int64_t *shape, size_t rank, double calls)
{
    json_t *entry =
        json_pack("{s:s, s:o, s:f}", "op", op, "shape", shape_json(shape, rank), "calls", calls);
    if (json_object_update_new(entry, no_decision()) == 0 &&
        json_object_update_new(
            entry, json_pack("{s:n, s:[], s:[]}", "failure", "faults", "lost_points")) == 0)
        return entry;
    json_decref(entry);
    return NULL;
}

static void take_searches(json_t *entry, const json_t *searches)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(searches); i++) {
        const json_t *each = json_array_get(searches, i);
        search_log log = {0};
        json_int_t timed = 0;
        search_log_read(each, &log, &(const char *){NULL});
        for (size_t row = 0; row < log.count; row++)
            timed += log.results[row].outcome == POINT_TIMED;
        json_list_add(&list, json_pack("{s:s, s:I, s:I, s:f}", "space", text_in(each, "space"),
                                       "points", (json_int_t)log.count, "ruled_out",
                                       (json_int_t)log.count - timed, "spent_ns", log.spent_ns));
        search_log_clear(&log);
    }
    json_object_set_new(entry, "searches", list);
}

void entry_take_decision(json_t *entry, const kpick_decision *decision)
{
    if (decision_searches(decision))
        take_searches(entry, decision_searches(decision));
    const kpick_impl_evidence *seen;
    for (size_t i = 0; (seen = kpick_decision_impl(decision, i)); i++)
        if ((seen->state == KPICK_STATE_REJECTED || seen->state == KPICK_STATE_FAILED) &&
            !entry_blames(entry, seen->name))
            entry_add_fault(entry, seen->name, kpick_impl_state_name(seen->state), seen->reason,
                            false, 0);
    json_object_del(entry, "prediction");
    if (decision->prediction)
        json_object_set_new(entry, "prediction", json_string(decision->prediction));
    /* The default only stands in, where the budget ran out before the checks did. */
    if (!decision->winner || decision->prediction || decision->source == KPICK_SOURCE_DEFAULT)
        return;
    json_t *time = decision->estimate_ns > 0 ? json_real(decision->shape_estimate_ns) : json_null();
    json_object_update_new(entry, json_pack("{s:s, s:s, s:s, s:o, s:b}", "winner", decision->winner,
                                            "verdict", kpick_verdict_name(decision->verdict),
                                            "source", kpick_source_name(decision->source),
                                            "time_ns", time, "verified", decision->verified));
    json_t *costs = json_object_get(entry, "up_to") ? json_object() : NULL;
    for (size_t i = 0; costs && (seen = kpick_decision_impl(decision, i)); i++)
        if (seen->state != KPICK_STATE_REJECTED && seen->state != KPICK_STATE_FAILED)
            json_object_set_new(costs, seen->name, json_real(seen->estimate_ns));
    json_object_set_new(entry, "costs_ns", costs);
    json_object_set_new(entry, "validity", validity_json(kpick_decision_validity(decision)));
    json_object_set_new(entry, "warnings", warnings_json(decision));
}

/* As text, which takes a tenth of the memory of Jansson's tree. */
bool entry_take_evidence(json_t *entry, const kpick_decision *decision)
{
    json_t *whole = decision_json(decision);
    char *line = whole ? print_json_line(whole) : NULL;
    bool taken = line && json_object_set_new(entry, "evidence", json_string(line)) == 0;
    free(line);
    json_decref(whole);
    return taken;
}

static void forget_decision(json_t *entry)
{
    json_object_update_new(entry, no_decision());
    json_object_del(entry, "prediction");
    json_object_del(entry, "evidence");
}

void entry_fail(json_t *entry, const char *cause)
{
    forget_decision(entry);
    json_object_set_new(entry, "failure", json_from_text(cause));
}

void entry_add_fault(json_t *entry, const char *impl_name, const char *fault, const char *cause,
                     bool is_point, uint64_t lost_ns)
{
    json_array_append_new(json_object_get(entry, is_point ? "lost_points" : "faults"),
                          json_pack("{s:o, s:s, s:o, s:f}", "impl", json_from_text(impl_name),
                                    "fault", fault, "cause", json_from_text(cause), "lost_ns",
                                    (double)lost_ns));
    const char *winner = text_in(entry, "winner");
    if (winner && strcmp(winner, impl_name) == 0)
        forget_decision(entry);
}

bool entry_blames(const json_t *entry, const char *impl_name)
{
    const json_t *fault;
    for (size_t i = 0; (fault = entry_fault(entry, i)); i++)
        if (strcmp(text_in(fault, "impl"), impl_name) == 0)
            return true;
    return false;
}

const json_t *entry_fault(const json_t *entry, size_t index)
{
    const json_t *faults = json_object_get(entry, "faults");
    return index < json_array_size(faults) ? json_array_get(faults, index)
                                           : json_array_get(json_object_get(entry, "lost_points"),
                                                            index - json_array_size(faults));
}

bool entry_is_provisional(const json_t *entry)
{
    const char *verdict = text_in(entry, "verdict");
    return verdict && strcmp(verdict, kpick_verdict_name(KPICK_PROVISIONAL)) == 0;
}
