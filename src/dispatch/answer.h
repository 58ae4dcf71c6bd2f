/* Gives a run's outcome to the race, the model or the watch, whoever ran it. Hold no lock. */
#ifndef KPICK_DISPATCH_ANSWER_H
#define KPICK_DISPATCH_ANSWER_H

#include "dispatch/lineup.h"
#include "dispatch/trial.h"

/* Every task that was timed, or was meant to be, needs this. It concludes a live race that is over.
 */
void answer_task(const assignment *task, const trial_outcome *outcome);

/* Its two steps, between which ranks can agree. The first gives whether the shape is now decided.
 */
bool answer_take(const assignment *task, const trial_outcome *outcome);
void answer_follow(const assignment *task, const trial_outcome *outcome, bool concluded);

/* Makes a finished race the decision, unless no entrant is left to win. This one needs the lock. */
bool answer_conclude(shape_record *record, lineup *field, const race_conditions *seen,
                     uint64_t now_ns);

/* Logs the record's new decision, and caches it if the context keeps such a verdict. */
void answer_announce(shape_record *record);

#endif
