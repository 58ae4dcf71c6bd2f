/* Which point of a space to build next. It is pure: the same seed and results give the same points.
 */
#ifndef KPICK_SEARCH_SEARCH_H
#define KPICK_SEARCH_SEARCH_H

#include "search/grid.h"

typedef struct search search;

/* What the grid points to must outlive it. NULL for lack of memory. */
search *search_create(grid space, uint64_t seed);

/* Accepts NULL. */
void search_destroy(search *self);

/* Takes what a point cost, or 0 if it failed. One that is outside the grid, or known, changes
 * nothing. False for lack of memory. */
bool search_add(search *self, const int64_t *point, double cost_ns);

/* Whether it is in the grid, allowed, and not yet added. */
bool search_is_new(const search *self, const int64_t *point);

/* Gives a new point, or false if it can find none. */
bool search_next(search *self, int64_t *point);

/* Each parameter's share in the differences among the costs so far. All are 0 if there are none. */
void search_weigh(search *self, double *shares);

#endif
