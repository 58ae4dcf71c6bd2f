/* How the ranks of a collective op come to know the same things. Each runs its own copy of one
 * race: from the same entrants, seed and samples, it hands out the same trials and ends the same
 * way. Hold no lock. Every rank must make each of these calls at the same point. */
#ifndef KPICK_DISPATCH_AGREEMENT_H
#define KPICK_DISPATCH_AGREEMENT_H

#include "dispatch/trial.h"

/* Replaces each value with the greatest that any rank has. */
kpick_status agree_on_greatest(const kpick_op *op, uint64_t *values, size_t count);

/* Settles which impls race, which is the default, whether a decision holds for all, and whether
 * every rank's stream can be timed. On KPICK_OK the record is agreed. */
kpick_status agree_on_standing(call *work, shape_record *record, bool *all_live);

/* The ranks' models need not match, so any rank's wish to race or to measure holds for all, and so
 * does one rank's choice of runner. */
kpick_status agree_on_advice(candidate **runner, advice *advised);

/* A barrier too, so that no rank is charged for waiting on one that came late. The task has no
 * runner on a rank that lacks memory. Clears *can_run unless every rank can. */
kpick_status agree_to_run(shape_record *record, const assignment *task, bool *can_run);

/* Makes the outcome the worst and slowest of any rank's. `fault` is whose a failure here was, and
 * *own is this rank's status, which another's failure overrides. */
kpick_status agree_on_outcome(const assignment *task, kpick_fault fault, trial_outcome *outcome,
                              kpick_status *own);

/* Checks that the ranks' races still match. */
kpick_status agree_on_race(shape_record *record);

#endif
