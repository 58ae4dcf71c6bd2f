/* A space is listed among its op's impls, but is never a candidate itself: the points on its
 * shortlist for a shape are. One that leaves the shortlist is retired, and stays in the record.
 * Searching lies above dispatch, which reaches it through the hooks. */
#ifndef KPICK_DISPATCH_POINTS_H
#define KPICK_DISPATCH_POINTS_H

#include "dispatch/record.h"

typedef struct {
    struct {
        const impl *point;
        double cost_ns, build_ns; /* where it was found */
    } rows[MOST_FINALISTS];       /* best first */
    size_t count;
    bool is_own; /* from a search of this very shape, and not its neighbours' */
} shortlist;

struct tuning;

/* Each takes the space as the op lists it. Hold no lock, unless it says otherwise. */
typedef struct space_hooks {
    /* False for lack of memory. */
    bool (*list)(const shape_record *record, const impl *space, shortlist *out);
    /* The likeliest point that allows the shape and is no candidate yet, or NULL. If `under_ns` is
     * finite, only one that the record's own search found faster. False for lack of memory. */
    bool (*find_another)(const shape_record *record, const impl *space, const int64_t *shape,
                         double under_ns, const impl **out);
    /* The point that the name spells, if there is one. Needs the op's lock. */
    impl *(*find_named)(kpick_op *op, const impl *space, const char *name);
    bool (*is_due)(const shape_record *record, const impl *space);
    /* Searches if that is due. A collective op's ranks must all call it. */
    kpick_status (*search)(struct tuning *job, const impl *space);
    /* Of the race that followed. */
    void (*note_winner)(const shape_record *record, const impl *space);
    /* For a cache that was not there when they were made. */
    void (*store_searches)(kpick_op *op, const impl *space);
    /* Lets back the finalists that were put out. */
    void (*readmit)(const shape_record *record, const impl *space);
} space_hooks;

/* For a walk over the op's spaces, from op->impls. NULL after the last. */
static inline const impl *first_space(const impl *from)
{
    while (from && !from->space)
        from = from->next;
    return from;
}

/* ---- These need the op's lock. Those that say so let go of it meanwhile. ---- */

/* An impl, a space, or any point of one. NULL if there is none. */
impl *points_find_named(kpick_op *op, const char *name);

/* Its candidate, which is a retired one if it had none. NULL for lack of memory. */
candidate *points_hold_place(shape_record *record, const impl *which);

/* Whether kpick_exclude has named the whole space. */
bool points_are_excluded(const shape_record *record, const impl *space);

/* Brings the candidates into line with the shortlists, letting go. False for lack of memory. */
bool points_follow_shortlists(shape_record *record);

/* If no point can serve this exact shape, admits one that may, letting go; beside a plain impl,
 * only one that is known to be faster. *out is that one, or NULL. False for lack of memory. */
bool points_fill_gap(shape_record *record, const int64_t *shape, candidate **out);

/* Whether a live call may build it, where it would otherwise serve or race. */
bool points_can_afford(const candidate *who);

#endif
