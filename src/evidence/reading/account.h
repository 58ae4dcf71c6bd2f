/* A decision that was read back, in words and as JSON. NULL JSON is a lack of memory. */
#ifndef KPICK_EVIDENCE_READING_ACCOUNT_H
#define KPICK_EVIDENCE_READING_ACCOUNT_H

#include "evidence/reading/file.h"

/* NULL for EVIDENCE_NO_IMPL. */
const char *decision_impl_name(const evidence_decision *decision, uint32_t impl);

/* A prediction has no verdict, and is not undecided either: it gives "predicted". */
const char *decision_verdict_word(const evidence_decision *decision);

/* {op, shape, label, winner, verdict, source}, and any prediction. */
json_t *decision_heading_json(const evidence_decision *decision);

/* That, with its impls, validity, warnings and searches. */
json_t *decision_account_json(const evidence_decision *decision);

#endif
