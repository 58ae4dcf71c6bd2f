/* Reads one decision of an evidence file. */
#ifndef KPICK_CLI_EVIDENCE_DECISION_H
#define KPICK_CLI_EVIDENCE_DECISION_H

#include "cli/evidence/fields.h"

void decision_read(reading *in, const json_t *object, evidence_decision *out);

#endif
