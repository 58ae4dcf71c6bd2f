#include <math.h>
#include <string.h>

#include "search/state.h"
#include "support/random.h"

/* Before this many, a model would only follow chance. */
enum { RANDOM_POINTS = 10 };

search *search_create(grid space, uint64_t seed)
{
    search *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->space = space;
    self->random = seed;
    self->tour.seed = random_next(&self->random);
    self->scores = surface_create(&self->space);
    if (self->scores && spot_set_reserve(&self->known, 1) &&
        spot_set_reserve(&self->offered, MOST_OFFERS))
        return self;
    search_destroy(self);
    return NULL;
}

void search_destroy(search *self)
{
    if (!self)
        return;
    surface_destroy(self->scores);
    free(self->known.slots);
    free(self->offered.slots);
    free(self->tried);
    free(self->places);
    free(self);
}

static bool make_room(search *self)
{
    if (self->count < self->capacity)
        return true;
    size_t capacity = 2 * self->capacity + 64;
    spot *tried = realloc(self->tried, capacity * sizeof *tried);
    self->tried = tried ? tried : self->tried;
    ranked *places = realloc(self->places, capacity * sizeof *places);
    self->places = places ? places : self->places;
    bool has_room = tried && places && spot_set_reserve(&self->known, capacity);
    self->capacity = has_room ? capacity : self->capacity;
    return has_room;
}

bool search_add(search *self, const int64_t *point, double cost_ns)
{
    spot where = {{0}};
    if (!grid_locate(&self->space, point, &where) || search_has_tried(self, &where))
        return true;
    if (!make_room(self))
        return false;
    uint64_t hash = grid_hash(&self->space, &where);
    *spot_set_slot(&self->known, hash) = hash;
    ranked added = {cost_ns > 0 ? cost_ns : HUGE_VAL, (uint32_t)self->count};
    self->tried[self->count] = where;
    size_t at = self->count++;
    for (; at > 0 && self->places[at - 1].key > added.key; at--)
        self->places[at] = self->places[at - 1];
    self->places[at] = added;
    return true;
}

bool search_is_new(const search *self, const int64_t *point)
{
    spot where;
    return grid_locate(&self->space, point, &where) && !search_has_tried(self, &where) &&
           grid_allows(&self->space, &where);
}

/* Tukey's approximation. */
static double normal_quantile(double below)
{
    return 4.91 * (pow(below, 0.14) - pow(1 - below, 0.14));
}

/* A score is where a point's rank would lie in a normal distribution, so that neither a failure nor
 * a stalled run can swamp the rest. A full surface has the best points and a sample of the others.
 * Gives the best score. */
static double score_points(search *self)
{
    size_t count = self->count, best = SURFACE_MAX_POINTS / 2, first = 0, end = 0;
    double best_score = 0;
    surface_clear(self->scores);
    for (size_t i = 0; i < count && i < SURFACE_MAX_POINTS; i++) {
        size_t place =
            i < best || count <= SURFACE_MAX_POINTS ? i : best + (i - best) * (count - best) / best;
        while (end <= place)
            for (first = end; end < count && self->places[end].key == self->places[first].key;)
                end++;
        double score = normal_quantile((double)(first + end) / 2 / (double)count);
        surface_add(self->scores, &self->tried[self->places[place].index], score);
        best_score = i == 0 ? score : best_score;
    }
    if (count < self->next_fit) {
        surface_solve(self->scores);
    } else {
        surface_fit(self->scores);
        self->next_fit = count + count / 10 + 2;
    }
    return best_score;
}

bool search_next(search *self, int64_t *point)
{
    spot chosen = {{0}};
    /* While all cost the same, or all have failed, there is nothing to go by. */
    bool is_found = self->count >= RANDOM_POINTS &&
                    self->places[0].key < self->places[self->count - 1].key &&
                    offers_choose(self, score_points(self), &chosen);
    while (!is_found && grid_tour_next(&self->space, &self->tour, UINT64_MAX, &chosen)) {
        is_found = !search_has_tried(self, &chosen);
        self->tour.last_find = is_found ? self->tour.steps : self->tour.last_find;
    }
    /* Where hardly any point is allowed, a tour misses most, and they tend to lie together. */
    if (!is_found && self->count > 0)
        is_found = offers_choose(self, score_points(self), &chosen);
    if (is_found)
        grid_values(&self->space, &chosen, point);
    return is_found;
}

/* The variance of the mean, on average, as one parameter of a tried point takes its other values.
 */
void search_weigh(search *self, double *shares)
{
    enum { FITS = 2, MOST_CENTRES = 128, MOST_VALUES = 16 };
    size_t rank = self->space.rank;
    memset(shares, 0, rank * sizeof *shares);
    for (int fit = 0; fit < FITS && self->count > 0; fit++) {
        self->next_fit = 0;
        score_points(self);
    }
    double total = 0;
    for (size_t i = 0; i < self->count; i += self->count / MOST_CENTRES + 1) {
        for (size_t parameter = 0; parameter < rank; parameter++) {
            size_t count = self->space.parameters[parameter].count;
            size_t steps = count < MOST_VALUES ? count : MOST_VALUES;
            spot moved = self->tried[i];
            double sum = 0, squares = 0;
            for (size_t step = 0; step < steps; step++) {
                moved.at[parameter] = (uint32_t)(step * count / steps);
                double mean = surface_mean(self->scores, &moved);
                sum += mean / (double)steps;
                squares += mean * mean / (double)steps;
            }
            shares[parameter] += fmax(squares - sum * sum, 0);
            total += fmax(squares - sum * sum, 0);
        }
    }
    for (size_t parameter = 0; parameter < rank; parameter++)
        shares[parameter] = total > 1e-9 ? shares[parameter] / total : 0;
}
