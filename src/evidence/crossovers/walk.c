#include "evidence/crossovers/walk.h"

#include <stdlib.h>
#include <string.h>

#include "model/model.h"

enum { STEPS = 48, MOST_STEPS = STEPS + 2 * SURVEY_MAX_IMPLS, BINS = 16, FITS = 6 };

/* A site, as seen from the line. */
typedef struct {
    const site *at;
    double along, aside;
    bool leads_its_bin;
} neighbour;

/* Where an impl is seen to serve. */
typedef struct {
    int64_t least[KPICK_MAX_RANK], most[KPICK_MAX_RANK];
    bool has_gaps; /* it cannot serve some site */
    bool is_modelled;
} reach;

typedef struct {
    const survey *from;
    size_t axis;
    int64_t least, most;
    neighbour *neighbours; /* the most telling first */
    model *costs;
    reach reaches[SURVEY_MAX_IMPLS];
    site steps[MOST_STEPS];
    int64_t shapes[MOST_STEPS][KPICK_MAX_RANK];
    float step_costs[MOST_STEPS][SURVEY_MAX_IMPLS];
} walk;

static int compare_neighbours(const void *first, const void *second)
{
    const neighbour *a = first, *b = second;
    if (a->leads_its_bin != b->leads_its_bin)
        return a->leads_its_bin ? -1 : 1;
    return a->aside != b->aside ? (a->aside > b->aside ? 1 : -1)
                                : (a->at > b->at) - (a->at < b->at);
}

/* A model holds few points, so each part of the line gets its nearest before any gets more. */
static void rank_neighbours(walk *self, const int64_t *typical)
{
    const survey *from = self->from;
    neighbour *leaders[BINS + 1] = {0};
    double start = place_of(self->least), span = fmax(place_of(self->most) - start, 1e-9);
    for (size_t i = 0; i < from->count; i++) {
        const int64_t *shape = from->sites[i].shape;
        neighbour *each = &self->neighbours[i];
        *each = (neighbour){.at = &from->sites[i], .along = place_of(shape[self->axis])};
        for (size_t j = 0; j < from->rank; j++)
            each->aside += j == self->axis ? 0 : fabs(place_of(shape[j]) - place_of(typical[j]));
        neighbour **leader = &leaders[(size_t)((each->along - start) / span * BINS)];
        *leader = !*leader || each->aside < (*leader)->aside ? each : *leader;
    }
    for (size_t i = 0; i <= BINS; i++)
        if (leaders[i])
            leaders[i]->leads_its_bin = true;
    qsort(self->neighbours, from->count, sizeof *self->neighbours, compare_neighbours);
}

static void fit(walk *self)
{
    const survey *from = self->from;
    const double noise = 1e-3;
    bool contends[SURVEY_MAX_IMPLS] = {0};
    for (size_t i = 0; i < from->count && i < 3 * (size_t)BINS; i++)
        contends[self->neighbours[i].at->choice] = true;
    for (size_t i = 0, points = 0; i < from->count; i++) {
        const site *each = self->neighbours[i].at;
        for (uint32_t impl = 0; impl < from->impl_count && points < MODEL_MAX_POINTS; impl++) {
            if (!contends[impl] || !isfinite(each->costs[impl]))
                continue;
            /* Times are scaled to the bucket. */
            model_add(self->costs, (model_point){each->decision->bucket, impl,
                                                 exp((double)each->costs[impl]), noise});
            self->reaches[impl].is_modelled = true;
            points++;
        }
    }
    for (int i = 0; i < FITS; i++)
        model_fit(self->costs);
}

static void find_reach(const survey *from, uint32_t impl, reach *out)
{
    bool is_first = true;
    for (const site *each = from->sites; each < from->sites + from->count; each++) {
        bool serves = !isinf(each->costs[impl]);
        out->has_gaps |= !serves;
        for (size_t i = 0; serves && i < from->rank; i++) {
            int64_t size = each->shape[i];
            out->least[i] = is_first || size < out->least[i] ? size : out->least[i];
            out->most[i] = is_first || size > out->most[i] ? size : out->most[i];
        }
        is_first &= !serves;
    }
}

/* In every integer but the one to skip. */
static bool is_within(const reach *known, const int64_t *shape, size_t rank, size_t skipped)
{
    for (size_t i = 0; i < rank; i++)
        if (i != skipped && (shape[i] < known->least[i] || shape[i] > known->most[i]))
            return false;
    return true;
}

/* Whether the impl serves the nearest site on either side. One that lies beyond its reach in some
 * other integer says nothing of this one. */
static bool serves_beside(const walk *self, uint32_t impl, int64_t size, double weight_aside)
{
    double place = place_of(size), nearest[2] = {HUGE_VAL, HUGE_VAL};
    bool serves[2] = {false, false};
    for (size_t i = 0; i < self->from->count; i++) {
        const neighbour *each = &self->neighbours[i];
        double distance = fabs(each->along - place) + weight_aside * each->aside;
        bool is_above = each->along > place;
        if (distance < nearest[is_above] &&
            is_within(&self->reaches[impl], each->at->shape, self->from->rank, self->axis)) {
            nearest[is_above] = distance;
            serves[is_above] = !isinf(each->at->costs[impl]);
        }
    }
    return serves[0] || serves[1];
}

/* What an impl supports may turn on this integer alone, or on the others too. */
static bool may_serve(const walk *self, uint32_t impl, const int64_t *shape)
{
    const reach *known = &self->reaches[impl];
    if (!known->is_modelled || !known->has_gaps)
        return known->is_modelled;
    return is_within(known, shape, self->from->rank, SIZE_MAX) &&
           serves_beside(self, impl, shape[self->axis], 1e-9) &&
           serves_beside(self, impl, shape[self->axis], 1);
}

static void predict_step(walk *self, size_t index, const int64_t *typical, int64_t size)
{
    int64_t *shape = memcpy(self->shapes[index], typical, self->from->rank * sizeof *typical);
    shape[self->axis] = size;
    float *costs = self->step_costs[index];
    uint32_t best = 0;
    for (uint32_t impl = 0; impl < self->from->impl_count; impl++) {
        prediction guess = {.impl = impl, .cost = INFINITY};
        if (may_serve(self, impl, shape))
            model_predict(self->costs, shape, &guess, 1, sizeof guess);
        costs[impl] = guess.cost;
        best = costs[impl] < costs[best] ? impl : best;
    }
    self->steps[index] = (site){shape, costs, best, NULL};
}

/* Even steps, and one at each end of an impl's reach. Gives their number. */
static size_t take_steps(walk *self, const int64_t *typical)
{
    double stride = (place_of(self->most) - place_of(self->least)) / (STEPS - 1);
    size_t count = 0, even = 1;
    for (int64_t size = self->least;;) {
        predict_step(self, count++, typical, size);
        if (size == self->most)
            return count;
        int64_t planned = even < STEPS - 1 ? size_at(place_of(self->least) + stride * (double)even,
                                                     size + 1, self->most)
                                           : self->most;
        int64_t next = planned;
        for (uint32_t impl = 0; impl < self->from->impl_count; impl++) {
            const reach *known = &self->reaches[impl];
            int64_t end = size < known->least[self->axis] ? known->least[self->axis]
                                                          : known->most[self->axis];
            next = known->has_gaps && end > size && end < next ? end : next;
        }
        even += next == planned;
        size = next;
    }
}

bool walk_axis(const survey *from, const int64_t *typical, size_t axis, line *out)
{
    walk *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->from = from;
    self->axis = axis;
    self->least = self->most = typical[axis];
    for (const site *each = from->sites; each < from->sites + from->count; each++) {
        self->least = each->shape[axis] < self->least ? each->shape[axis] : self->least;
        self->most = each->shape[axis] > self->most ? each->shape[axis] : self->most;
    }
    self->neighbours = calloc(from->count + 1, sizeof *self->neighbours);
    self->costs = model_create(from->rank);
    bool has_memory = self->neighbours && self->costs;
    if (has_memory) {
        rank_neighbours(self, typical);
        fit(self);
        for (uint32_t impl = 0; impl < from->impl_count; impl++)
            find_reach(from, impl, &self->reaches[impl]);
        has_memory = line_divide(from, axis, self->steps, take_steps(self, typical), out);
    }
    model_destroy(self->costs);
    free(self->neighbours);
    free(self);
    return has_memory;
}
