#include "search/surface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The ways in which two values differ. */
enum { APART, APART_SQUARED, UNEQUAL, POWER_OF_TWO, ALIGNMENT, WAYS };

/* LANES lets the compiler use vectors, with no tail. */
enum { MOST = SURFACE_MAX_POINTS, CACHED_ROWS = 32, LANES = 8 };

typedef struct {
    float place; /* in its list, from 0 to 1 */
    float is_power_of_two;
    float alignment; /* how many times 2 divides it */
} traits;

typedef struct {
    double value;
    double slope, last_slope, stride; /* while it is being fitted */
} setting;

typedef struct {
    setting weights[WAYS];
    traits known[MOST];
    /* How alike a value is to each known one, for the values asked about lately. */
    uint32_t row_of[CACHED_ROWS];
    float rows[CACHED_ROWS][MOST];
} axis;

struct surface {
    const grid *space;
    size_t count;
    spot spots[MOST];
    double scores[MOST];
    setting noise;
    double variance;   /* far from every point, where the mean is 0 */
    double pull[MOST]; /* of each point on the mean */
    float short_pull[MOST];
    /* The likenesses lie above the diagonal, and their Cholesky factor on and below it. */
    double matrix[MOST][MOST];
    double inverse[MOST][MOST]; /* the factor's, transposed */
    axis axes[];
};

static const double USUAL_NOISE = 0.03;

/* So that two points at random are as alike whatever the rank. */
static double usual_weight(const surface *self, int way)
{
    return (way <= APART_SQUARED ? 1.26 : 0.42) / (double)self->space->rank;
}

surface *surface_create(const grid *space)
{
    surface *self = calloc(1, sizeof *self + space->rank * sizeof(axis));
    if (!self)
        return NULL;
    self->space = space;
    self->noise.value = USUAL_NOISE;
    for (size_t i = 0; i < space->rank; i++)
        for (int way = 0; way < WAYS; way++)
            self->axes[i].weights[way].value = usual_weight(self, way);
    return self;
}

void surface_destroy(surface *self)
{
    free(self);
}

static traits traits_of(const kpick_parameter *which, uint32_t place)
{
    uint64_t value = (uint64_t)which->values[place];
    if (which->count <= 2)
        return (traits){.place = (float)place / 2};
    return (traits){(float)place / (float)(which->count - 1),
                    value && !(value & (value - 1)) ? 1 : 0,
                    value ? (float)__builtin_ctzll(value) / 4 : 0};
}

static void find_differences(traits a, traits b, double *ways)
{
    ways[APART] = (double)fabsf(a.place - b.place);
    ways[APART_SQUARED] = ways[APART] * ways[APART];
    ways[UNEQUAL] = a.place != b.place;
    ways[POWER_OF_TWO] = (double)fabsf(a.is_power_of_two - b.is_power_of_two);
    ways[ALIGNMENT] = (double)fabsf(a.alignment - b.alignment);
}

static double distance(const axis *along, traits a, traits b)
{
    double ways[WAYS], sum = 0;
    find_differences(a, b, ways);
    for (int way = 0; way < WAYS; way++)
        sum += along->weights[way].value * ways[way];
    return sum;
}

void surface_clear(surface *self)
{
    self->count = 0;
}

void surface_add(surface *self, const spot *where, double score)
{
    for (size_t i = 0; i < self->space->rank; i++)
        self->axes[i].known[self->count] = traits_of(&self->space->parameters[i], where->at[i]);
    self->spots[self->count] = *where;
    self->scores[self->count++] = score;
}

static const float *row_for(surface *self, size_t parameter, uint32_t place)
{
    axis *along = &self->axes[parameter];
    float *row = along->rows[place % CACHED_ROWS];
    if (along->row_of[place % CACHED_ROWS] == place + 1)
        return row;
    along->row_of[place % CACHED_ROWS] = place + 1;
    traits own = traits_of(&self->space->parameters[parameter], place);
    for (size_t i = 0; i < MOST; i++)
        row[i] = i < self->count ? expf((float)-distance(along, own, along->known[i])) : 0;
    return row;
}

static void multiply(float *restrict product, const float *restrict row, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            product[i + lane] *= row[i + lane];
}

static void find_likenesses(surface *self, const spot *where, float *out)
{
    memcpy(out, row_for(self, 0, where->at[0]), MOST * sizeof *out);
    for (size_t i = 1; i < self->space->rank; i++)
        multiply(out, row_for(self, i, where->at[i]), self->count);
}

static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sums[0] += a[i] * b[i];
        sums[1] += a[i + 1] * b[i + 1];
        sums[2] += a[i + 2] * b[i + 2];
        sums[3] += a[i + 3] * b[i + 3];
    }
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* By the factor, in place. */
static void divide(const surface *self, double *column, size_t from)
{
    for (size_t i = from; i < self->count; i++)
        column[i] =
            (column[i] - dot(self->matrix[i] + from, column + from, i - from)) / self->matrix[i][i];
}

void surface_solve(surface *self)
{
    size_t count = self->count;
    for (size_t i = 0; i < self->space->rank; i++)
        memset(self->axes[i].row_of, 0, sizeof self->axes[i].row_of);
    for (size_t i = 0; i < count; i++) {
        float alike[MOST];
        find_likenesses(self, &self->spots[i], alike);
        double *row = self->matrix[i];
        for (size_t j = 0; j < i; j++) {
            self->matrix[j][i] = (double)alike[j];
            row[j] = ((double)alike[j] - dot(row, self->matrix[j], j)) / self->matrix[j][j];
        }
        row[i] = sqrt(fmax(1 + self->noise.value - dot(row, row, i), self->noise.value / 2));
    }

    double *pull = memcpy(self->pull, self->scores, sizeof self->pull);
    divide(self, pull, 0);
    self->variance = dot(pull, pull, count) / (double)count + 1e-9;
    memset(self->short_pull, 0, sizeof self->short_pull);
    for (size_t i = count; i-- > 0;) {
        pull[i] /= self->matrix[i][i];
        for (size_t j = 0; j < i; j++)
            pull[j] -= self->matrix[i][j] * pull[i];
        self->short_pull[i] = (float)pull[i];
    }
}

double surface_mean(surface *self, const spot *where)
{
    float alike[MOST], sums[LANES] = {0};
    find_likenesses(self, where, alike);
    for (size_t i = 0; i < self->count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += alike[i + lane] * self->short_pull[i + lane];
    double mean = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        mean += (double)sums[lane];
    return mean;
}

double surface_doubt(surface *self, const spot *where)
{
    float alike[MOST];
    double column[MOST];
    find_likenesses(self, where, alike);
    for (size_t i = 0; i < self->count; i++)
        column[i] = (double)alike[i];
    divide(self, column, 0);
    return sqrt(self->variance * fmax(1 - dot(column, column, self->count), 1e-9));
}

/* ---- Fitting ------------------------------------------------------------------------------- */

static void find_slopes(surface *self)
{
    size_t count = self->count;
    for (size_t i = 0; i < count; i++) {
        memset(self->inverse[i], 0, count * sizeof(double));
        self->inverse[i][i] = 1;
        divide(self, self->inverse[i], i);
        for (size_t j = 0; j <= i; j++) {
            double surprise = self->pull[i] * self->pull[j] / self->variance -
                              dot(self->inverse[i] + i, self->inverse[j] + i, count - i);
            self->noise.slope += i == j ? surprise / 2 : 0;
            for (axis *along = self->axes; j < i && along < self->axes + self->space->rank;
                 along++) {
                double ways[WAYS];
                find_differences(along->known[i], along->known[j], ways);
                for (int way = 0; way < WAYS; way++)
                    along->weights[way].slope -= surprise * self->matrix[j][i] * ways[way];
            }
        }
    }
}

/* A step in the logarithm, which grows while the slope keeps its sign. The usual value pulls back.
 */
static void climb(setting *which, double usual, bool is_first)
{
    const double spread = 1.5, first_stride = 0.3;
    double slope = which->slope * which->value - log(which->value / usual) / (spread * spread);
    double stride =
        is_first ? first_stride : which->stride * (slope * which->last_slope > 0 ? 1.2 : 0.5);
    *which = (setting){fmin(fmax(which->value * exp(copysign(stride, slope)), 1e-4), 20), 0, slope,
                       stride};
}

void surface_fit(surface *self)
{
    enum { STEPS = 6 };
    surface_solve(self);
    for (int step = 0; step < STEPS; step++) {
        find_slopes(self);
        climb(&self->noise, USUAL_NOISE, step == 0);
        for (size_t i = 0; i < self->space->rank; i++)
            for (int way = 0; way < WAYS; way++)
                climb(&self->axes[i].weights[way], usual_weight(self, way), step == 0);
        surface_solve(self);
    }
}
