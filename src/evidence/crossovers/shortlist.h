/* The few lines of a survey that say most. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_SHORTLIST_H
#define KPICK_EVIDENCE_CROSSOVERS_SHORTLIST_H

#include "evidence/crossovers/line.h"

enum { SHORTLIST_MAX_LINES = 6 };

typedef struct {
    line lines[SHORTLIST_MAX_LINES + 1]; /* the most important first; the last is spare */
    size_t count;
} shortlist;

/* Reorders the survey's sites. False for lack of memory. */
bool shortlist_make(survey *from, shortlist *out);

#endif
