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

json_t *decision_heading_json(const evidence_decision *decision)
{
    bool has_winner = decision->winner != EVIDENCE_NO_IMPL;
    return json_pack("{ss so ss? ss? ss ss}", "op", decision->op, "shape",
                     shape_json(decision->shape, decision->rank), "label", decision->label,
                     "winner", has_winner ? decision->impls[decision->winner].name : NULL,
                     "verdict", kpick_verdict_name(decision->verdict), "source",
                     kpick_source_name(decision->source));
}
