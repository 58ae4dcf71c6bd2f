/* What is believed of each impl on one shape: the model's predictions, corrected by the runs that
 * the shape has had. Costs are logarithms of nanoseconds, unless named otherwise. */
#ifndef KPICK_MODEL_OUTLOOK_H
#define KPICK_MODEL_OUTLOOK_H

#include "model/learner.h"

typedef struct {
    prediction guess;
    float least;  /* of its runs */
    float hope;   /* the chance that it is the fastest, as that stood before its first run */
    uint8_t runs; /* that were timed */
    uint8_t out;  /* runs being timed */
    uint8_t declines;
    bool needs_check; /* its first run comes with one of the reference's; the caller's to set */
    bool is_barred;   /* the caller's to set */
} prospect;

/* Starts zeroed, but for the first four fields and the prospects' impls. */
typedef struct {
    const int64_t *shape;
    prospect *prospects;
    uint32_t count;
    uint32_t fallback; /* serves while nothing is known */

    uint32_t reference; /* the caller's, if any prospect needs a check */
    uint32_t calls;
    uint32_t first;  /* the prospect that served first */
    float doubt;     /* of how long the shape takes */
    float shift;     /* from the predictions to the runs */
    bool doubts_all; /* the caller's: the impls have changed since the model learned of them */
    bool is_predicted;
    bool is_studied;  /* its doubts are worked out */
    uint64_t lessons; /* the learner's, at its prediction */
    double spent_ns;
} outlook;

/* Predicts afresh, if there is a model. */
void outlook_predict(outlook *shape, const learner *self);

/* That, with the doubts worked out. */
void outlook_study(outlook *shape, learner *self);

void outlook_add_run(outlook *shape, uint32_t index, double cost_ns);

/* The prospect that should serve. */
uint32_t outlook_server(const outlook *shape);

static inline float outlook_cost(const outlook *shape, const prospect *which)
{
    return which->runs ? which->least : which->guess.cost + shape->shift * which->guess.pull;
}

/* 0 if nothing is known. */
double outlook_cost_ns(const outlook *shape, uint32_t index);

/* Whether its cost rests on more than one run, which may have been a slow first call. */
static inline bool outlook_is_sure_of(const outlook *shape, uint32_t index)
{
    const prospect *which = &shape->prospects[index];
    return which->runs > 1 || !(which->guess.is_hearsay || which->guess.is_blind);
}

/* Whether it is close enough to the best to belong in the shape's race. */
bool outlook_may_win(const outlook *shape, const learner *self, uint32_t index);

/* Whether it has run, and is unlikely to again. */
bool outlook_is_done_with(const outlook *shape, const learner *self, uint32_t index);

/* Whether the shape is worth a race: its calls, times its share of the op's time, come to a few. */
bool outlook_matters(const outlook *shape, const learner *self);

#endif
