/* The points that a shape should start from: its own finalists, or else its neighbours'. Hold no
 * lock. */
#ifndef KPICK_SPACE_SHORTLIST_H
#define KPICK_SPACE_SHORTLIST_H

#include "dispatch/points.h"

enum { MOST_NEIGHBOURS = 8 };

typedef struct {
    struct {
        int64_t point[KPICK_MAX_PARAMETERS];
        point_result result;
        bool is_best; /* of those that its search gave */
    } rows[MOST_NEIGHBOURS * MOST_FINALISTS];
    size_t count;
    bool is_own;
} found_points;

/* The finalists that suit the record, from the nearest search first, for free(). Its own search
 * stands alone, unless `wants_all`. NULL for lack of memory. */
found_points *shortlist_gather(const shape_record *record, const impl *listed, bool wants_all);

/* These two are hooks; see points.h. */
bool shortlist_for(const shape_record *record, const impl *listed, shortlist *out);
bool shortlist_find_another(const shape_record *record, const impl *listed, const int64_t *shape,
                            double under_ns, const impl **out);

#endif
