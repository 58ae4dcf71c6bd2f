/* What the evidence says of one op on one device: the cost of each impl at each shape. */
#ifndef KPICK_EVIDENCE_CROSSOVERS_SURVEY_H
#define KPICK_EVIDENCE_CROSSOVERS_SURVEY_H

#include <math.h>

#include "evidence/reading/file.h"

enum { SURVEY_MAX_IMPLS = 256 };

/* Impls whose costs are this close tie. */
#define NEAR_TIE 0.02F

/* One shape. Costs are logarithms of nanoseconds, by the survey's impls: NAN if unknown, and
 * INFINITY where the impl cannot serve. */
typedef struct {
    const int64_t *shape;
    const float *costs;
    uint32_t choice;                   /* the winner or the prediction */
    const evidence_decision *decision; /* NULL: a model made it up */
} site;

typedef struct {
    const evidence_decision *example;
    size_t rank;
    const char *shape_names;             /* may be NULL */
    const char *impls[SURVEY_MAX_IMPLS]; /* those that are chosen somewhere */
    uint32_t impl_count;
    site *sites;
    size_t count;
    float *costs;
} survey;

/* Whether a decision tells which impl is fastest. A forced or default impl does not. */
bool survey_takes(const evidence_decision *decision);

/* From at least one such decision, each for its own shape. False for lack of memory; close it
 * either way. */
bool survey_open(const evidence_decision *const *decisions, size_t count, survey *out);
void survey_close(survey *self);

/* What the decision's calls take; with no count of them, what one does. */
double decision_time_ns(const evidence_decision *decision);

/* An integer's place on a logarithmic axis, where 0 lies as far from 1 as 2 does. */
static inline double place_of(int64_t size)
{
    return size ? copysign(log(2 * fabs((double)size)), (double)size) : 0;
}

/* The last integer up to that place, kept from `least` to `most`. */
static inline int64_t size_at(double place, int64_t least, int64_t most)
{
    double size = floor(copysign(exp(fabs(place)) / 2, place) + 1e-4);
    return size >= (double)most ? most : size > (double)least ? (int64_t)size : least;
}

#endif
