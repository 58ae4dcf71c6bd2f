/* Reads one decision of an evidence file. */
#ifndef KPICK_EVIDENCE_READING_DECISION_H
#define KPICK_EVIDENCE_READING_DECISION_H

#include "evidence/reading/fields.h"

void decision_read(reading *in, const json_t *object, evidence_decision *out);

#endif
