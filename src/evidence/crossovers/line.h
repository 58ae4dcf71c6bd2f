/* Shapes that differ in one integer alone, divided into the stretches that each impl leads. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_LINE_H
#define KPICK_EVIDENCE_CROSSOVERS_LINE_H

#include "evidence/crossovers/survey.h"

enum { LINE_MAX_STRETCHES = 6 };

typedef struct {
    uint32_t impl;
    int64_t up_to; /* its last size */
} stretch;

typedef struct {
    size_t axis;
    int64_t shape[KPICK_MAX_RANK]; /* the first */
    size_t measured, predicted;    /* of its shapes; both are 0 if a model made them up */
    double time_ns;                /* of those */
    stretch stretches[LINE_MAX_STRETCHES];
    size_t stretch_count; /* 0: so few stretches cannot cover it */
    bool is_estimated;    /* a crossover lies between two of its shapes */
    bool is_smoothed;     /* at some shape, the choice is not the stretch's impl */
} line;

/* From at least two sites, in rising order along the axis. False for lack of memory. */
bool line_divide(const survey *from, size_t axis, const site *sites, size_t count, line *out);

#endif
