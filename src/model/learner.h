/* An op's model, with its ledger and the pace at which it learns. */
#ifndef KPICK_MODEL_LEARNER_H
#define KPICK_MODEL_LEARNER_H

#include "model/ledger.h"
#include "model/model.h"
#include "model/noise.h"

/* Starts zeroed, but for the first two fields. */
typedef struct {
    size_t rank;
    double ns_per_effort; /* what the model's arithmetic takes on the op's clock */

    model *costs; /* NULL, or one with points */
    ledger account;
    noise_gauge noise;
    double prepare_ns;    /* typical of a trial */
    double patience;      /* squared, the typical calls from one study to the next */
    double studied_at_ns; /* of the ledger's work */
    double effort_paid;   /* of the model's, which is not held against that work */
    uint64_t lessons, next_fit;
} learner;

/* Forgets all but those two. */
void learner_reset(learner *self);

/* Whether the model's arithmetic, with this much more, stays a small part of the op's time. */
bool learner_can_afford(const learner *self, double effort);

/* Whether a call that takes this long should be studied: its doubts worked out, a trial considered
 * and its time learned, which takes tens of microseconds. Dear calls are studied first, and all
 * more rarely as predictions keep coming true. */
bool learner_wants_study(const learner *self, double cost_ns);
void learner_note_study(learner *self, bool is_measured);

/* A prediction was wrong by this much, which counts for at most `weight` of one surprise. */
void learner_note_surprise(learner *self, double error_ns, double weight);

/* Takes the fastest of that many runs. */
void learner_learn(learner *self, model_point seen, uint32_t runs);

/* Takes a stored point, or with no noise a race's estimate. */
void learner_add(learner *self, model_point known);

size_t learner_points(const learner *self);

/* For a new learner, before that many stored points are added: the settings stored with them. */
void learner_restore(learner *self, const double *settings, size_t count, size_t points);

/* Takes the other's model, and leaves it its own. */
void learner_adopt(learner *self, learner *other);

#endif
