/* Adding and dropping points. The inverse of their covariances is kept up to date, so that each
 * costs the points squared. */
#include <stdlib.h>

#include "model/state.h"

const double usual_settings[FIRST_WEIGHT + 1] = {
    [SHARED_LOCAL] = 0.15, [SHARED_EXACT] = 0.002, [OWN_LEVEL] = 0.7,   [OWN_SLOPE] = 0.2,
    [OWN_LOCAL] = 0.15,    [OWN_ALIGNED] = 0.002,  [OWN_EXACT] = 0.002, [FIRST_WEIGHT] = 0.3,
};

/* Keeps the inverse well conditioned. */
static const double LEAST_NOISE = 2e-4;

model *model_create(size_t rank)
{
    model *costs = calloc(1, sizeof *costs);
    if (!costs)
        return NULL;
    costs->rank = rank;
    for (size_t i = 0; i < FIRST_WEIGHT + rank; i++)
        costs->settings[i] = usual_settings[i < FIRST_WEIGHT ? i : FIRST_WEIGHT];
    return costs;
}

void model_destroy(model *costs)
{
    if (!costs)
        return;
    free(costs->points);
    free(costs->inverse);
    forecast_free(&costs->quick);
    free(costs);
}

/* ---- Arithmetic on rows, which are padded with zeroes to a multiple of 4 ------------------ */

typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

static double dot(const double *a, const double *b, size_t count)
{
    pair even = {0}, odd = {0};
    for (size_t i = 0; i < count; i += 4) {
        even += *(const pair *)(a + i) * *(const pair *)(b + i);
        odd += *(const pair *)(a + i + 2) * *(const pair *)(b + i + 2);
    }
    even += odd;
    return even[0] + even[1];
}

static void add_scaled(double *to, const double *from, double scale, size_t count)
{
    for (size_t i = 0; i < count; i += 4) {
        *(pair *)(to + i) += *(const pair *)(from + i) * scale;
        *(pair *)(to + i + 2) += *(const pair *)(from + i + 2) * scale;
    }
}

static double *row(const model *costs, size_t index)
{
    return costs->inverse + index * costs->room;
}

static double *clear_scratch(const model *costs, size_t index)
{
    return memset(costs->scratch + index * costs->room, 0, costs->room * sizeof(double));
}

/* ---- Points -------------------------------------------------------------------------------- */

static bool make_room(model *costs)
{
    if (costs->count < costs->room)
        return true;
    size_t room = costs->room ? 2 * costs->room : 16;
    /* A point is added before the least missed is dropped. */
    room = room < MODEL_MAX_POINTS ? room : MODEL_MAX_POINTS + 4;
    point *points = realloc(costs->points, room * sizeof *points);
    if (!points)
        return false;
    costs->points = points;
    double *inverse = calloc((room + 4) * room, sizeof *inverse);
    if (!inverse)
        return false;
    /* The row past the last holds the weights. */
    for (size_t i = 0; costs->count && i <= costs->count; i++)
        memcpy(inverse + (i < costs->count ? i : room) * room, row(costs, i),
               costs->count * sizeof *inverse);
    free(costs->inverse);
    costs->inverse = inverse;
    costs->room = room;
    costs->weights = row(costs, room);
    costs->scratch = row(costs, room + 1);
    return true;
}

typedef struct {
    double cost, variance;
    double *gains; /* the inverse times the point's covariances with the others */
} expectation;

static expectation expect(model *costs, const point *at)
{
    double *covariances = clear_scratch(costs, 0), *gains = clear_scratch(costs, 1);
    size_t count = costs->count;
    for (size_t i = 0; i < count; i++) {
        likeness how = likeness_of(costs, at, &costs->points[i]);
        covariances[i] = shared_covariance(costs, how) +
                         (costs->points[i].impl == at->impl ? own_covariance(costs, how) : 0);
    }
    for (size_t i = 0; i < count; i++)
        gains[i] = dot(row(costs, i), covariances, count);
    costs->effort += (double)(count * (count + 16 * costs->rank)) / 4;
    likeness itself = likeness_of(costs, at, at);
    double variance = shared_covariance(costs, itself) + own_covariance(costs, itself) -
                      dot(covariances, gains, count);
    return (expectation){dot(covariances, costs->weights, count), fmax(variance, 0), gains};
}

static void append(model *costs, point added, expectation before)
{
    size_t last = costs->count++;
    double precision = 1 / (before.variance + added.noise);
    costs->points[last] = added;
    before.gains[last] = -1;
    for (size_t i = 0; i <= last; i++)
        add_scaled(row(costs, i), before.gains, before.gains[i] * precision, last + 1);
    add_scaled(costs->weights, before.gains, (before.cost - added.cost) * precision, last + 1);
    costs->effort += (double)(last * last) / 4;
}

/* The last point takes its place. */
static void drop(model *costs, size_t index)
{
    size_t count = costs->count, last = --costs->count;
    double *column = memcpy(clear_scratch(costs, 0), row(costs, index), count * sizeof(double));
    add_scaled(costs->weights, column, -costs->weights[index] / column[index], count);
    for (size_t i = 0; i < count; i++) {
        double *each = row(costs, i);
        add_scaled(each, column, -column[i] / column[index], count);
        each[index] = each[last];
        each[last] = 0;
    }
    memmove(row(costs, index), row(costs, last), count * sizeof(double));
    memset(row(costs, last), 0, count * sizeof(double));
    costs->weights[index] = costs->weights[last];
    costs->weights[last] = 0;
    costs->points[index] = costs->points[last];
    costs->effort += (double)(count * count) / 4;
}

/* The point whose leaving would least move and widen the prediction there. Dear shapes count for a
 * little more. */
static size_t least_missed(const model *costs)
{
    size_t least = 0;
    double least_loss = HUGE_VAL;
    for (size_t i = 0; i < costs->count; i++) {
        double precision = row(costs, i)[i], error = costs->weights[i] / precision;
        double say = fmax(0, 1 - costs->points[i].noise * precision);
        double dearness =
            exp(0.08 * (costs->points[i].cost + usual_cost(costs, &costs->points[i])));
        double loss = say * say * (0.3 * error * error + 1 / precision) * dearness;
        if (loss < least_loss) {
            least = i;
            least_loss = loss;
        }
    }
    return least;
}

/* Gives the point for `known`, with room made for it and any earlier one of its kind dropped. */
static bool make_way(model *costs, model_point known, point *out)
{
    if (!(known.cost_ns > 0 && known.cost_ns < HUGE_VAL) || !make_room(costs) ||
        !forecast_reserve(costs, known.impl))
        return false;
    if (costs->count == 0) {
        memset(costs->origin, 0, sizeof costs->origin);
        point_locate(costs, known.shape, out);
        memcpy(costs->origin, out->place, costs->rank * sizeof(float));
        costs->level = log(known.cost_ns);
    }
    point_locate(costs, known.shape, out);
    out->impl = known.impl;
    out->cost = log(known.cost_ns) - usual_cost(costs, out);
    out->noise = fmax(known.noise, LEAST_NOISE);
    for (size_t i = 0; i < costs->count; i++)
        if (costs->points[i].impl == known.impl &&
            !memcmp(costs->points[i].shape, known.shape, costs->rank * sizeof *known.shape))
            drop(costs, i);
    return true;
}

static void settle(model *costs, point added, expectation before, double suspicion)
{
    float *overrun = &costs->quick.impls[added.impl].overrun;
    double error = fmin(added.cost - before.cost, 6) * fmax(0, 1 - 1.5 * suspicion);
    if (before.variance < 2)
        *overrun += (float)((exp(error) - 1 - (double)*overrun) / 32);
    /* Far from all points, a time that the model only half believes may be a steeper slope. */
    double unbelieved = error * added.noise / (before.variance + added.noise);
    if (before.variance >= 2 && unbelieved > 1.5)
        *overrun = fmaxf(*overrun, (float)exp(unbelieved) / 2);
    append(costs, added, before);
    /* A few impls on a plane need half the points, and each study is then a quarter of the work. */
    bool is_small = costs->rank <= 2 && costs->quick.impl_count <= 4;
    if (costs->count > (is_small ? MODEL_MAX_POINTS / 2 : MODEL_MAX_POINTS))
        drop(costs, least_missed(costs));
    forecast_update(costs);
}

void model_add(model *costs, model_point known)
{
    point added = {0};
    if (make_way(costs, known, &added))
        settle(costs, added, expect(costs, &added), 0);
}

void model_learn(model *costs, model_point seen, double suspicion)
{
    enum { FEWEST_TO_CONTRADICT = 3 };
    point added = {0};
    if (!make_way(costs, seen, &added))
        return;
    size_t others = 0, other = 0;
    for (size_t i = 0; i < costs->count; i++) {
        others += costs->points[i].impl == seen.impl;
        other = costs->points[i].impl == seen.impl ? i : other;
    }
    expectation before = expect(costs, &added);
    /* A first run that compiled, or faulted its pages in, says nothing of the later ones. */
    if (others == 1 && costs->count > 1 && costs->points[other].noise >= MODEL_ONE_RUN_NOISE &&
        added.cost < before.cost - log(8)) {
        drop(costs, other);
        before = expect(costs, &added);
    }
    double error = added.cost - before.cost;
    added.noise += error > 0 ? pow(suspicion * error, 2) : 0;
    /* No stall makes a run fast. */
    double most_deviations = error > 0 ? 2.6 : 5;
    if (others >= FEWEST_TO_CONTRADICT)
        added.noise = fmax(added.noise, pow(error / most_deviations, 2) - before.variance);
    settle(costs, added, before, suspicion);
}

void model_refactor(model *costs)
{
    size_t count = costs->count;
    memset(costs->inverse, 0, (costs->room + 1) * costs->room * sizeof(double));
    for (costs->count = 0; costs->count < count;) {
        const point *next = &costs->points[costs->count];
        append(costs, *next, expect(costs, next));
    }
    forecast_update(costs);
}

size_t model_point_count(const model *costs)
{
    return costs->count;
}

model_point model_point_at(const model *costs, size_t index)
{
    const point *at = &costs->points[index];
    return (model_point){at->shape, at->impl, exp(at->cost + usual_cost(costs, at)), at->noise};
}

double model_effort(const model *costs)
{
    return costs->effort;
}

/* ---- Doubts -------------------------------------------------------------------------------- */

static uint8_t points_of_kind(const model *costs, const int64_t *shape, const uint16_t *members,
                              size_t count)
{
    enum { MOST_KINDS = 16 };
    const double doubted = 0.1;
    size_t fewest = UINT8_MAX;
    for (size_t i = 0; i < costs->rank; i++) {
        size_t alike = 0;
        for (size_t at = 0; at < count; at++)
            alike += costs->points[members[at]].shape[i] == shape[i] &&
                     costs->points[members[at]].noise < doubted;
        if (alike < fewest && shape[i] >= 0 && shape[i] < MOST_KINDS)
            fewest = alike;
    }
    return (uint8_t)fewest;
}

/* What is shared cancels in the difference of two impls, so only their own points count. A `link`
 * is the covariance of that difference with the best impl's cost. */
float model_weigh_doubts(model *costs, const int64_t *shape, uint32_t best, bool is_known,
                         prediction *first, size_t count, size_t stride)
{
    point at = {.impl = best};
    point_locate(costs, shape, &at);
    size_t points = costs->count;
    expectation level = expect(costs, &at);
    double level_variance = level.variance + 0.002;
    double *own = clear_scratch(costs, 0), *best_gains = clear_scratch(costs, 2);
    double best_part = 0, best_link = -own_covariance(costs, likeness_of(costs, &at, &at));
    for (size_t i = 0; i < points; i++) {
        own[i] = own_covariance(costs, likeness_of(costs, &at, &costs->points[i]));
        if (costs->points[i].impl == best)
            add_scaled(best_gains, row(costs, i), own[i], points);
    }
    for (size_t i = 0; i < points; i++) {
        best_part += costs->points[i].impl == best ? own[i] * best_gains[i] : 0;
        best_link += costs->points[i].impl == best ? own[i] * level.gains[i] : 0;
    }

    double prior = 2 * own_covariance(costs, likeness_of(costs, &at, &at));
    for (size_t which = 0; which < count; which++) {
        prediction *rival = prediction_at(first, which, stride);
        uint16_t members[MODEL_MAX_POINTS];
        size_t found = 0;
        for (size_t i = 0; rival->impl != best && i < points; i++)
            if (costs->points[i].impl == rival->impl)
                members[found++] = (uint16_t)i;
        double variance = rival->impl == best ? 0 : prior - best_part;
        double link = rival->impl == best ? 0 : best_link;
        for (size_t i = 0; i < found; i++) {
            const double *gains = row(costs, members[i]);
            double sum = -2 * best_gains[members[i]];
            for (size_t j = 0; j < found; j++)
                sum += gains[members[j]] * own[members[j]];
            variance -= own[members[i]] * sum;
            link -= own[members[i]] * level.gains[members[i]];
        }
        rival->points_of_kind = points_of_kind(costs, shape, members, found);
        rival->pull = (float)fmin(1, fmax(0, 1 + link / level_variance));
        variance -= is_known ? link * link / level_variance : 0;
        rival->doubt = (float)sqrt(fmax(variance, 0));
    }
    costs->effort += (double)(points * (points + 4 * count)) / 4;
    return (float)sqrt(level_variance);
}
