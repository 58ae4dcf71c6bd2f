/* What to run on a shape that has not raced: the impl predicted best, or a trial that the op's
 * ledger can pay for. It is pure, as the model is. */
#ifndef KPICK_MODEL_ADVICE_H
#define KPICK_MODEL_ADVICE_H

#include "model/learner.h"
#include "model/outlook.h"

typedef enum {
    RUN_UNTIMED,
    RUN_GLANCED,  /* by two readings of the clock, to check the prediction */
    RUN_MEASURED, /* with evidence of stalls, to learn from */
} run_timing;

typedef struct {
    uint32_t runner; /* among the prospects */
    run_timing timing;
    bool is_trial;
    bool wants_race;    /* the shape matters, and has had the trials that it is owed */
    double expected_ns; /* of the impl that would serve; 0 if nothing is known */
    double paid_ns;     /* from the ledger */
} advice;

/* For a shape's first call. True if the call needs no more than this advice, which is all that a
 * frozen op takes. The caller counts it. */
bool advise_at_a_glance(const learner *self, outlook *shape, bool is_frozen, advice *out);

/* Counts a call. Some prospect must not be barred. Timed advice needs an answer. */
advice advise(learner *self, outlook *shape, bool may_time);

/* Whether a glance is far enough from what was expected to need an answer after all. */
bool advice_is_belied(advice given, double elapsed_ns, double slack_ns);

typedef struct {
    double cost_ns; /* 0: the run gave no sample */
    double prepare_ns;
    double toll_ns;  /* of a check that came with it */
    bool is_refused; /* the impl declined or failed */
} advice_answer;

void advice_answered(learner *self, outlook *shape, advice given, advice_answer answer);

#endif
