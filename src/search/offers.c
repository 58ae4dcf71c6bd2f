/* A space is too large to scan, so the points to weigh are some at random, the neighbours of the
 * best so far, and mutations of both. */
#include <math.h>
#include <string.h>

#include "search/state.h"
#include "support/random.h"

static void consider(search *self, const spot *where)
{
    uint64_t hash = grid_hash(&self->space, where), *slot = spot_set_slot(&self->offered, hash);
    if (self->offer_count == MOST_OFFERS || *slot || *spot_set_slot(&self->known, hash) ||
        !grid_allows(&self->space, where))
        return;
    *slot = hash;
    self->offers[self->offer_count] = *where;
    self->offer_places[self->offer_count] =
        (ranked){surface_mean(self->scores, where), (uint32_t)self->offer_count};
    self->offer_count++;
}

/* To any value, or by a step of any scale. */
static void change(search *self, spot *where, size_t parameter)
{
    uint32_t count = (uint32_t)self->space.parameters[parameter].count;
    uint32_t *at = &where->at[parameter];
    uint32_t step = (uint32_t)pow((count + 1) / 2.0, random_unit(&self->random));
    uint32_t kind = random_below(&self->random, 4);
    if (kind == 0)
        *at = *at + step < count ? *at + step : count - 1;
    else if (kind == 1)
        *at = *at > step ? *at - step : 0;
    else
        *at = random_below(&self->random, count);
}

static void consider_neighbours(search *self, const spot *centre)
{
    enum { MOST_VALUES = 16 };
    for (size_t parameter = 0; parameter < self->space.rank; parameter++) {
        size_t count = self->space.parameters[parameter].count;
        for (uint32_t i = 0; i < count && i < MOST_VALUES && self->offer_count < MOST_OFFERS / 2;
             i++) {
            spot near = *centre;
            if (count > MOST_VALUES)
                change(self, &near, parameter);
            else
                near.at[parameter] = i;
            consider(self, &near);
        }
    }
}

static int compare_ranked(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Of the better points tried and the best offered, in turn. */
static void consider_mutations(search *self)
{
    enum { MUTATIONS = 300, BEST_OFFERS = 100 };
    qsort(self->offer_places, self->offer_count, sizeof(ranked), compare_ranked);
    double offers = fmin((double)self->offer_count, BEST_OFFERS);
    for (int i = 0; i < MUTATIONS; i++) {
        double depth = pow(random_unit(&self->random), 2);
        spot near = i % 2 || offers == 0
                        ? self->tried[self->places[(size_t)(depth * (double)self->count / 2)].index]
                        : self->offers[self->offer_places[(size_t)(depth * offers)].index];
        do
            change(self, &near, random_below(&self->random, (uint32_t)self->space.rank));
        while (random_below(&self->random, 2));
        consider(self, &near);
    }
}

static double expected_gain(double lead, double doubt)
{
    double deviations = lead / doubt;
    return lead * erfc(-deviations * M_SQRT1_2) / 2 +
           doubt * exp(-deviations * deviations / 2) / sqrt(2 * M_PI);
}

bool offers_choose(search *self, double best_score, spot *out)
{
    enum { AT_RANDOM = 200, STEPS_FOR_EACH = 200, CENTRES = 4, ROUNDS = 3, ALL_WEIGHED = 100 };
    /* The model is surer than it should be. */
    const double modesty = 1.25;
    self->offer_count = 0;
    memset(self->offered.slots, 0, self->offered.size * sizeof *self->offered.slots);
    grid_tour tour = {.seed = random_next(&self->random)};
    for (int i = 0; i < AT_RANDOM && grid_tour_next(&self->space, &tour, STEPS_FOR_EACH, out); i++)
        consider(self, out);
    for (size_t i = 0; i < CENTRES && i < self->count; i++)
        consider_neighbours(self, &self->tried[self->places[i].index]);
    for (int round = 0; round < ROUNDS; round++)
        consider_mutations(self);

    /* A doubt is dear, so past the best means only one in ten is worked out. */
    qsort(self->offer_places, self->offer_count, sizeof(ranked), compare_ranked);
    double most = -HUGE_VAL;
    for (size_t i = 0; i < self->offer_count; i += i < ALL_WEIGHED ? 1 : 10) {
        const spot *where = &self->offers[self->offer_places[i].index];
        double gain = expected_gain(best_score - self->offer_places[i].key,
                                    modesty * surface_doubt(self->scores, where));
        if (i == 0 || gain > most) {
            most = gain;
            *out = *where;
        }
    }
    return self->offer_count > 0;
}
