#include "cli/tune/tune.h"
#include "evidence/writer.h"

static void forget_decision(json_t *entry)
{
    json_object_update_new(entry,
                           json_pack("{sn sn sn sn sb sn s[]}", "winner", "verdict", "source",
                                     "time_ns", "verified", false, "validity", "warnings"));
    json_object_del(entry, "prediction");
    json_object_del(entry, "evidence");
}

json_t *entry_create(const char *op, const int64_t *shape, size_t rank, double calls)
{
    json_t *entry =
        json_pack("{ss so sf}", "op", op, "shape", shape_json(shape, rank), "calls", calls);
    forget_decision(entry);
    return object_with(entry, json_pack("{sn s[] s[]}", "failure", "faults", "lost_points"));
}

void entry_take_decision(json_t *entry, const kpick_decision *decision, bool with_evidence)
{
    json_t *costs = json_object();
    const kpick_impl_evidence *seen;
    for (size_t i = 0; (seen = kpick_decision_impl(decision, i)); i++)
        if (seen->state != KPICK_STATE_REJECTED && seen->state != KPICK_STATE_FAILED)
            json_object_set_new(costs, seen->name, json_real(seen->estimate_ns));
        else if (!entry_blames(entry, seen->name))
            entry_add_fault(entry, seen->name, kpick_impl_state_name(seen->state), seen->reason,
                            false, 0);
    /* As text, which takes a tenth of the memory of Jansson's tree. */
    json_t *whole = with_evidence ? decision_json(decision) : NULL;
    char *line = json_dumps(whole, JSON_COMPACT);
    json_object_del(entry, "prediction");
    json_object_update_new(entry,
                           json_pack("{so* ss* ss*}", "searches", search_totals_json(decision),
                                     "prediction", decision->prediction, "evidence", line));
    /* The default only stands in, where the budget ran out before the checks did. */
    if (decision->winner && !decision->prediction && decision->source != KPICK_SOURCE_DEFAULT)
        json_object_update_new(
            entry, json_pack("{ss ss ss so sb sO* so so}", "winner", decision->winner, "verdict",
                             kpick_verdict_name(decision->verdict), "source",
                             kpick_source_name(decision->source), "time_ns",
                             decision->estimate_ns > 0 ? json_real(decision->shape_estimate_ns)
                                                       : json_null(),
                             "verified", decision->verified, "costs_ns",
                             json_object_get(entry, "up_to") ? costs : NULL, "validity",
                             validity_json(kpick_decision_validity(decision)), "warnings",
                             warnings_json(decision)));
    json_decref(costs);
    json_decref(whole);
    free(line);
}

void entry_fail(json_t *entry, const char *cause)
{
    forget_decision(entry);
    json_object_set_new(entry, "failure", json_from_text(cause));
}

void entry_add_fault(json_t *entry, const char *impl, const char *fault, const char *cause,
                     bool is_point, uint64_t lost_ns)
{
    json_array_append_new(json_object_get(entry, is_point ? "lost_points" : "faults"),
                          json_pack("{s:o, s:s, s:o, s:f}", "impl", json_from_text(impl), "fault",
                                    fault, "cause", json_from_text(cause), "lost_ns",
                                    (double)lost_ns));
    if (same(text_in(entry, "winner"), impl))
        forget_decision(entry);
}

bool entry_blames(const json_t *entry, const char *impl)
{
    const json_t *fault;
    for (size_t i = 0; (fault = entry_fault(entry, i)); i++)
        if (strcmp(text_in(fault, "impl"), impl) == 0)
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
    return same(text_in(entry, "verdict"), kpick_verdict_name(KPICK_PROVISIONAL));
}
