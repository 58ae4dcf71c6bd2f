#include "cli/evidence/operand.h"

#include "cli/base/output.h"
#include "evidence/decision_json.h"
#include "support/text.h"

bool evidence_open_operand(char **operands, evidence_file *out)
{
    if (!operands[0])
        complain("name an evidence file; make one with kpick tune --evidence FILE");
    else if (operands[1])
        complain("unexpected argument \"%s\"; name just one evidence file", operands[1]);
    else if (evidence_open(operands[0], out) == KPICK_OK)
        return true;
    else
        complain("%s", kpick_last_error());
    return false;
}

title_string decision_title(const evidence_decision *decision)
{
    title_string out;
    int length = snprintf(out.text, sizeof out.text, "%.255s %s", decision->op,
                          shape_text(decision->shape, decision->rank).text);
    if (decision->label)
        snprintf(out.text + length, sizeof out.text - (size_t)length, " (%.32s, %.255s)",
                 decision->arch, decision->label);
    return out;
}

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
