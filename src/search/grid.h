/* The points of a space. Inside the search a point is a place in each parameter's values. */
#ifndef KPICK_SEARCH_GRID_H
#define KPICK_SEARCH_GRID_H

#include <kpick/space.h>

typedef struct {
    const kpick_parameter *parameters; /* each with its values rising */
    size_t rank;
    bool (*allows)(const int64_t *point, void *user); /* may be NULL */
    void *user;
} grid;

typedef struct {
    uint32_t at[KPICK_MAX_PARAMETERS];
} spot;

/* Makes them rise, with no repeats, and gives their count. */
size_t grid_sort_values(int64_t *values, size_t count);

/* False if a parameter lacks its value. */
bool grid_locate(const grid *space, const int64_t *point, spot *out);
void grid_values(const grid *space, const spot *where, int64_t *point);
bool grid_allows(const grid *space, const spot *where);

/* Never 0. */
uint64_t grid_hash(const grid *space, const spot *where);

/* Goes through a grid in a seeded, scattered order. It comes to every point of one that has up to a
 * few million, and to that many of a larger one after each find. Starts zeroed, but for the seed.
 */
typedef struct {
    uint64_t seed;
    uint64_t steps;
    uint64_t last_find; /* its user sets this to `steps` when a point is of use */
} grid_tour;

/* The next point that is allowed. False if the tour is over, or none is within `most_steps`. */
bool grid_tour_next(const grid *space, grid_tour *tour, uint64_t most_steps, spot *out);

#endif
