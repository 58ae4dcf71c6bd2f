/* Between a record and its op's model. All of these need the op's lock. Without memory for the
 * record's prospects they do nothing, and the fallback serves. */
#ifndef KPICK_DISPATCH_GUIDE_H
#define KPICK_DISPATCH_GUIDE_H

#include "dispatch/lineup.h"
#include "model/advice.h"

/* Makes the predicted best the record's guess. Gives it, or NULL if nothing is predicted. */
candidate *guide_predict(shape_record *record);

/* What a call on a predicted shape should run. */
candidate *guide_advise(shape_record *record, bool may_time, bool may_check, advice *out);

/* Answers timed advice. A race's trial is answered as advice that expected nothing. */
void guide_answer(candidate *runner, advice given, advice_answer answer);

/* For a shape that has just come to matter: sets aside the impls that cannot win. */
void guide_narrow_field(shape_record *record);

/* The same for the points that are too dear to build for it yet. */
void guide_spare_builds(shape_record *record);

/* Teaches the model the estimates of a race that is over. */
void guide_learn_race(const shape_record *record, const lineup *field);

#endif
