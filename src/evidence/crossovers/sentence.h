/* A line in words. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_SENTENCE_H
#define KPICK_EVIDENCE_CROSSOVERS_SENTENCE_H

#include <jansson.h>

#include "evidence/crossovers/line.h"

/* The sentence and its facts; NULL for lack of memory. The line must have a stretch. */
json_t *sentence_json(const survey *from, const line *told, bool names_device);

#endif
