/* Where one impl overtakes another, for kpick explain and the report. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_CROSSOVERS_H
#define KPICK_EVIDENCE_CROSSOVERS_CROSSOVERS_H

#include <jansson.h>

#include "evidence/reading/file.h"

/* A few sentences for each op and device, the most important first, as the objects that
 * kpick explain --help describes. Of several decisions for a shape the last stands, unless it is a
 * prediction and another was measured. NULL for lack of memory. */
json_t *crossovers_find(const evidence_decision *const *decisions, size_t count);

#endif
