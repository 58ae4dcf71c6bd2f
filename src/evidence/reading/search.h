/* A search in an evidence file, and what it comes to. */
#ifndef KPICK_EVIDENCE_READING_SEARCH_H
#define KPICK_EVIDENCE_READING_SEARCH_H

#include "evidence/reading/fields.h"

void searches_read(reading *in, const json_t *decision, evidence_decision *out);

/* For each search: its counts, the best time against the points tried, and each parameter's share
 * in the differences, the largest first. NULL for lack of memory. */
json_t *searches_summary(const evidence_decision *decision);

#endif
