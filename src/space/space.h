/* A space, as its op keeps it, and its points as impls. */
#ifndef KPICK_SPACE_SPACE_H
#define KPICK_SPACE_SPACE_H

#include "dispatch/op.h"
#include "search/grid.h"
#include "search/spot_set.h"

typedef struct {
    int64_t shape[KPICK_MAX_RANK]; /* the bucket's */
    search_log log;
} shape_search;

typedef struct {
    kpick_space_desc desc; /* with the parameters below, whose values rise */
    kpick_parameter parameters[KPICK_MAX_PARAMETERS];
    int64_t first[KPICK_MAX_PARAMETERS]; /* the value that each listed first */
    uint64_t grid;                       /* as a search_log has it */
    bool has_long_names;                 /* so its points' names leave the parameters' out */

    /* Under the op's lock; see logbook.h. */
    shape_search *searches;
    size_t search_count;
    timing method;
    uint32_t news_seen;
    spot_set wrong; /* on any shape */
    size_t wrong_count;
} space;

static inline space *space_of(const impl *listed)
{
    return listed->desc.user;
}

/* The points that allow one shape. The grid points into it. */
typedef struct {
    const space *family;
    const int64_t *shape;
} shape_grid;

grid grid_of(shape_grid *view);

/* The name of a point, or its length if that is over KPICK_MAX_NAME. */
typedef struct {
    char text[KPICK_MAX_NAME + 1];
    size_t length;
} point_name;

point_name point_name_of(const space *family, const int64_t *point);

/* An impl that no list has, for free(). NULL for lack of memory. */
impl *point_create(const impl *listed, const int64_t *point);

/* A point that allows the shape, and that `is_wanted` takes, if that is set. With a seed of 0 it
 * tries the first value of each parameter first. Hold no lock. */
bool point_pick(const impl *listed, const int64_t *shape, uint64_t seed,
                bool (*is_wanted)(const int64_t *point, const void *user), const void *user,
                int64_t *out);

static inline bool points_are_full(const kpick_op *op)
{
    const impl *newest = op->points;
    return newest && newest->index + 1 == PROBE_INDEX;
}

/* ---- These need the op's lock. ---- */

/* NULL unless the op lists it. */
impl *point_find(const kpick_op *op, const impl *listed, const int64_t *point);

/* Puts one that point_create made on the op's list. False if that is full. */
bool point_enlist(kpick_op *op, impl *made);

/* Finds it, or else makes and lists it. NULL if the list is full, or for lack of memory. */
impl *point_get(kpick_op *op, const impl *listed, const int64_t *point);

/* The same by its name. NULL too if that spells no point of the space. */
impl *point_get_named(kpick_op *op, const impl *listed, const char *name);

#endif
