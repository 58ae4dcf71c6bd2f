/* A search's insides, shared by what keeps its results and what makes its offers. */
#ifndef KPICK_SEARCH_STATE_H
#define KPICK_SEARCH_STATE_H

#include "search/search.h"
#include "search/spot_set.h"
#include "search/surface.h"

enum { MOST_OFFERS = 2048 };

typedef struct {
    double key;
    uint32_t index;
} ranked;

struct search {
    grid space;
    uint64_t random;
    grid_tour tour;

    spot *tried;    /* in the order added */
    ranked *places; /* by their costs, which are HUGE_VAL for a failure */
    size_t count, capacity;
    spot_set known;
    surface *scores;
    size_t next_fit;

    /* Of one choice: the points that it weighs, ranked by their means. */
    spot offers[MOST_OFFERS];
    ranked offer_places[MOST_OFFERS];
    size_t offer_count;
    spot_set offered;
};

static inline bool search_has_tried(const search *self, const spot *where)
{
    return *spot_set_slot(&self->known, grid_hash(&self->space, where)) != 0;
}

/* The new point with the greatest expected gain on the best score, among a thousand or so. False if
 * it meets no new one. The surface must be solved. */
bool offers_choose(search *self, double best_score, spot *out);

#endif
