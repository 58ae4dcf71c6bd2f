/* What an op has learned of its impls' costs over all shapes: one Gaussian process on the logarithm
 * of time, over shapes and impls together, so that a sample of one impl tells of the others. It is
 * pure: no clock, lock, file or device. Impls count from 0. */
#ifndef KPICK_MODEL_MODEL_H
#define KPICK_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MODEL_MAX_RANK = 16, MODEL_MAX_POINTS = 256 };

typedef struct model model;

/* NULL for lack of memory. */
model *model_create(size_t rank);

/* Accepts NULL. */
void model_destroy(model *costs);

typedef struct {
    const int64_t *shape;
    uint32_t impl;
    double cost_ns;
    double noise; /* the variance of its logarithm */
} model_point;

/* The least noise of a point that rests on one run. */
#define MODEL_ONE_RUN_NOISE 0.001

/* Takes a measurement, in place of any of that impl on that shape. One that is slower than expected
 * is doubted by `suspicion` (0 to 1) of the difference, since stalls only add time; one far from
 * all others is doubted either way. Without memory it learns nothing. */
void model_learn(model *costs, model_point seen, double suspicion);

/* Takes a point as it is: one that model_point_at gave, or a race's estimate. */
void model_add(model *costs, model_point known);

size_t model_point_count(const model *costs);

/* Its shape is valid until the model changes. */
model_point model_point_at(const model *costs, size_t index);

/* How much each integer matters, and how far impls and shapes differ. A fit moves them one step
 * towards what explains the points best, at a cost of the points cubed. */
enum { MODEL_MAX_SETTINGS = 7 + MODEL_MAX_RANK };
void model_fit(model *costs);
size_t model_get_settings(const model *costs, double *settings);

/* For a model with no points. Ignores a count that is not its own. */
void model_set_settings(model *costs, const double *settings, size_t count);

/* Costs here are logarithms of nanoseconds. */
typedef struct {
    uint32_t impl;
    float cost;
    float doubt; /* a standard deviation of its difference from the best impl's */
    float risk;  /* roughly, of its own cost: it grows with the distance to its nearest point */
    float pull;  /* the share that it has in an error in the best impl's cost */
    uint8_t points_of_kind; /* its fewest that share a small integer, which may be a dtype */
    bool is_blind;          /* the model has no point of this impl */
    bool is_hearsay; /* it has one, from a single run, which may have been a slow first call */
    float overrun;   /* by what share its runs have exceeded their predictions, on average */
} prediction;

/* Fills in the predictions, each `stride` bytes after the last, whose impls the caller has set.
 * This takes time in proportion to the points. The doubts and pulls are only guesses. */
void model_predict(const model *costs, const int64_t *shape, prediction *first, size_t count,
                   size_t stride);

/* After that: works out the doubts beside impl `best`, at a cost of the points squared. `is_known`
 * says that it has been timed on the shape. Gives the doubt of the model's own cost for it. */
float model_weigh_doubts(model *costs, const int64_t *shape, uint32_t best, bool is_known,
                         prediction *first, size_t count, size_t stride);

/* Rises with the arithmetic done since the model was made, by about one for each nanosecond. */
double model_effort(const model *costs);

#endif
