#include "evidence/reading/account.h"

#include "evidence/decision_json.h"
#include "evidence/reading/search.h"

const char *decision_impl_name(const evidence_decision *decision, uint32_t impl)
{
    return impl == EVIDENCE_NO_IMPL ? NULL : decision->impls[impl].name;
}

const char *decision_verdict_word(const evidence_decision *decision)
{
    return decision->source == KPICK_SOURCE_PREDICTED ? kpick_source_name(decision->source)
                                                      : kpick_verdict_name(decision->verdict);
}

json_t *decision_heading_json(const evidence_decision *decision)
{
    return json_pack("{ss so ss? ss? ss* ss ss}", "op", decision->op, "shape",
                     shape_json(decision->shape, decision->rank), "label", decision->label,
                     "winner", decision_impl_name(decision, decision->winner), "prediction",
                     decision_impl_name(decision, decision->prediction), "verdict",
                     decision_verdict_word(decision), "source",
                     kpick_source_name(decision->source));
}

json_t *decision_account_json(const evidence_decision *decision)
{
    json_t *impls = json_array(), *warnings = json_array();
    for (size_t i = 0; i < decision->impl_count; i++)
        impls = list_with(impls, impl_json(&decision->impls[i]));
    for (size_t i = 0; i < decision->warning_count; i++)
        warnings = list_with(warnings, warning_json(&decision->warnings[i]));
    json_t *account = decision_heading_json(decision);
    if (decision->search_count > 0)
        account = object_with(account, json_pack("{so}", "searches", searches_summary(decision)));
    return object_with(account,
                       json_pack("{ss ss ss? sb so so so}", "device", decision->device, "clock",
                                 decision->clock, "failure", decision->failure, "wrong_pick",
                                 decision->wrong_pick, "impls", impls, "validity",
                                 validity_json(&decision->validity), "warnings", warnings));
}
