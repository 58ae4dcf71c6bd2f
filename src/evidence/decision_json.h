/* A decision as an evidence file holds it. You own each result; NULL is a lack of memory. */
#ifndef KPICK_EVIDENCE_DECISION_JSON_H
#define KPICK_EVIDENCE_DECISION_JSON_H

#include <kpick/evidence.h>

#include "support/json.h"

json_t *decision_json(const kpick_decision *decision);

/* Its parts. */
json_t *impl_json(const kpick_impl_evidence *seen);
json_t *warning_json(const kpick_warning *warning);
json_t *warnings_json(const kpick_decision *decision);
json_t *validity_json(const kpick_validity *validity);

/* {space, points, ruled_out, spent_ns} for each; NULL too if its op has no spaces. */
json_t *search_totals_json(const kpick_decision *decision);

#endif
