/* A line through shapes too scattered to have any, from a model fitted to those nearest to it. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_WALK_H
#define KPICK_EVIDENCE_CROSSOVERS_WALK_H

#include "evidence/crossovers/line.h"

/* Takes one integer of `typical` over the sizes that the survey has of it, which must be at least
 * two. False for lack of memory. */
bool walk_axis(const survey *from, const int64_t *typical, size_t axis, line *out);

#endif
