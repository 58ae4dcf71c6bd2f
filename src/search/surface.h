/* What the points tried say of the others: a Gaussian process on their scores. Two points are alike
 * by exp(-distance), to which each parameter adds a weighted sum of the ways that its values
 * differ.
 */
#ifndef KPICK_SEARCH_SURFACE_H
#define KPICK_SEARCH_SURFACE_H

#include "search/grid.h"

enum { SURFACE_MAX_POINTS = 256 };

typedef struct surface surface;

/* The grid must outlive it. NULL for lack of memory. */
surface *surface_create(const grid *space);
void surface_destroy(surface *self);

/* Forgets the points, and keeps the weights. */
void surface_clear(surface *self);
void surface_add(surface *self, const spot *where, double score);

/* Call one of these after adding points. The second first moves the weights to where the scores are
 * likelier, which costs as much as twenty of the first. */
void surface_solve(surface *self);
void surface_fit(surface *self);

double surface_mean(surface *self, const spot *where);

/* Its standard deviation, which costs as much as twenty means. */
double surface_doubt(surface *self, const spot *where);

#endif
