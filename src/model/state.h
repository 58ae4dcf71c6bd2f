/* A model's insides, and the covariance of two points. */
#ifndef KPICK_MODEL_STATE_H
#define KPICK_MODEL_STATE_H

#include <math.h>
#include <string.h>

#include "model/model.h"

/* The variances of the parts of a cost. The first two are shared by all impls. The weights of the
 * shape's integers in a distance follow. */
enum {
    SHARED_LOCAL, /* smooth over shapes */
    SHARED_EXACT, /* of one shape alone */
    OWN_LEVEL,
    OWN_SLOPE,
    OWN_LOCAL,
    OWN_ALIGNED, /* a step for each power of two that divides an integer */
    OWN_EXACT,
    FIRST_WEIGHT
};

/* Two variances that are wide, since nothing is known of how long an op takes or how that grows. */
#define SHARED_LEVEL 25.0
#define SHARED_SLOPE 0.25
#define USUAL_SLOPE 0.5

enum { MOST_ALIGNED = 12, LANES = 4 };

typedef struct {
    float place[MODEL_MAX_RANK]; /* logarithms, from those of the model's first shape */
    uint8_t aligned[MODEL_MAX_RANK];
    uint32_t impl;
    double cost; /* a logarithm, from that of the model's first point */
    double noise;
    int64_t shape[MODEL_MAX_RANK];
} point;

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

/* One impl's share of a forecast. */
typedef struct {
    uint32_t first_block, points;
    bool is_hearsay;
    double level, slopes[MODEL_MAX_RANK];
    float steps[MODEL_MAX_RANK][MOST_ALIGNED + 1];
} impl_forecast;

/* The model laid out for quick predictions. */
typedef struct {
    struct {
        uint16_t row;  /* 0, the row of what is shared, if it has no points */
        float overrun; /* the mean of its times over their predictions, less 1 */
    } * impls;
    uint32_t impl_count;
    impl_forecast *rows;
    uint32_t row_count, row_room;
    lanes *blocks; /* each holds the weights of four points, then their scaled places */
    size_t block_room;
    float scales[MODEL_MAX_RANK];
} forecast;

struct model {
    size_t rank, count, room;
    double settings[MODEL_MAX_SETTINGS];
    float origin[MODEL_MAX_RANK];
    double level;
    double effort;
    point *points;
    double *inverse; /* of the points' covariances, in rows of `room` */
    double *weights; /* that times their costs */
    double *scratch; /* three rows */
    forecast quick;
};

/* Fills in all but the impl, cost and noise. */
static inline void point_locate(const model *costs, const int64_t *shape, point *out)
{
    for (size_t i = 0; i < costs->rank; i++) {
        /* 0 lies as far from 1 as 2 does. */
        float size = shape[i] ? logf(2 * fabsf((float)shape[i])) : 0;
        out->place[i] = (shape[i] < 0 ? -size : size) - costs->origin[i];
        out->aligned[i] =
            shape[i] ? (uint8_t)__builtin_ctzll((uint64_t)shape[i] | 1U << MOST_ALIGNED) : 0;
        out->shape[i] = shape[i];
    }
}

/* Makes room to lay out one more point, of this impl. False for lack of memory. */
bool forecast_reserve(model *costs, uint32_t impl);
void forecast_update(model *costs);
void forecast_free(forecast *quick);

/* Computes the inverse again, after the settings have changed. */
void model_refactor(model *costs);

extern const double usual_settings[FIRST_WEIGHT + 1];

/* How alike two shapes are. */
typedef struct {
    double dot, distance, local, aligned;
    bool is_same;
} likeness;

/* Rough, as staircases are, and with a long tail, so that one integer that differs much leaves the
 * others a say. */
static inline double local_likeness(double distance)
{
    return 1 / (1 + distance);
}

/* What a point's cost is measured from. Most integers are sizes. */
static inline double usual_cost(const model *costs, const point *at)
{
    double sum = 0;
    for (size_t i = 0; i < costs->rank; i++)
        sum += (double)at->place[i];
    return costs->level + USUAL_SLOPE * sum;
}

static inline likeness likeness_of(const model *costs, const point *a, const point *b)
{
    likeness found = {0};
    int aligned = 0;
    for (size_t i = 0; i < costs->rank; i++) {
        found.dot += (double)a->place[i] * (double)b->place[i];
        found.distance +=
            costs->settings[FIRST_WEIGHT + i] * fabs((double)a->place[i] - (double)b->place[i]);
        aligned += a->aligned[i] < b->aligned[i] ? a->aligned[i] : b->aligned[i];
    }
    found.aligned = aligned;
    found.local = local_likeness(found.distance);
    found.is_same =
        found.distance == 0 && !memcmp(a->shape, b->shape, costs->rank * sizeof(int64_t));
    return found;
}

static inline double shared_covariance(const model *costs, likeness how)
{
    return SHARED_LEVEL + SHARED_SLOPE * how.dot + costs->settings[SHARED_LOCAL] * how.local +
           costs->settings[SHARED_EXACT] * how.is_same;
}

/* What two points of the same impl have besides. */
static inline double own_covariance(const model *costs, likeness how)
{
    const double *settings = costs->settings;
    return settings[OWN_LEVEL] + settings[OWN_SLOPE] * how.dot + settings[OWN_LOCAL] * how.local +
           settings[OWN_ALIGNED] * how.aligned + settings[OWN_EXACT] * how.is_same;
}

static inline prediction *prediction_at(prediction *first, size_t index, size_t stride)
{
    return (prediction *)(void *)((char *)first + index * stride);
}

#endif
