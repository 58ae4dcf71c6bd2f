/* A shape's state machine. docs/architecture.md draws it. All of these need the op's lock.
 *
 * A record stands for a shape, or for those of a bucket that the same impls support, and has a
 * candidate for each of those impls. A binding holds the plans of one exact shape. A predicted
 * shape has none, so its record can be evicted. */
#ifndef KPICK_DISPATCH_SHAPE_H
#define KPICK_DISPATCH_SHAPE_H

#include "dispatch/lineup.h"

typedef enum {
    /* Of the op. */
    EVENT_REVIEWED,      /* it was stale: the op has changed, or candidates have failed */
    EVENT_FIELD_CHANGED, /* `who` and those after it, if any, join; trials are timed by `method` */
    EVENT_FORKED,
    EVENT_SERVES_ONLY, /* it has such a plan */
    /* Towards a decision. */
    EVENT_GUESSED,      /* `who` is the best guess */
    EVENT_MATTERS,      /* it is to race now, by calls or in kpick_tune */
    EVENT_SET_ASIDE,    /* `who` sits out, on `report` or else on `predicted_ns` */
    EVENT_RACE_BEGUN,   /* calls are to run `field` */
    EVENT_RACE_STOPPED, /* `who` leads an unfinished race, which calls take over if `field` is set
                         */
    EVENT_RACE_OVER,    /* `field` has its verdict, under `conditions` if those are set */
    EVENT_BELOW_FLOOR,  /* the race just over was between runs too short to rank; `verdict` */
    EVENT_CACHED,       /* `cached` has its impls in the order of the candidates */
    /* Away from one. */
    EVENT_DUE,        /* a trigger has fired */
    EVENT_DRIFTED,    /* `who`, the winner, is to race again with `surcharge_ns` */
    EVENT_CHALLENGED, /* by `who` */
    EVENT_SURVIVED,   /* the winner has, in a challenge where its rival made `report` */
    EVENT_RETRY_DUE,  /* for those that failed, but not for good */
    EVENT_FORGOTTEN,  /* what was measured is not enough for kpick_tune, or for every rank */
    EVENT_REOPENED,   /* by the application, which lets every candidate back in */
    /* Of `who`. */
    EVENT_FAILED, /* these two take `why`, which may be NULL */
    EVENT_REJECTED,
    EVENT_READMITTED,
    EVENT_JOINED,  /* `who`, of a space, does so as one that is retired */
    EVENT_LISTED,  /* `who`, a point, is on its space's new shortlist */
    EVENT_RETIRED, /* or is not */
    EVENT_PASSED,
    EVENT_UNCHECKED,
    EVENT_PREPARED,
    /* Of a collective op's ranks. */
    EVENT_AGREED, /* with `who` as the default */
    EVENT_UNAGREED,
} event_kind;

typedef struct {
    event_kind kind;
    candidate *who;
    const char *why;
    lineup *field;
    const race_conditions *conditions;
    const cache_decision *cached;
    timing method;
    kpick_verdict verdict;
    entrant_report report;
    double predicted_ns, surcharge_ns;
    uint64_t now_ns; /* from which a decision's triggers count */
} shape_event;

/* Moves the record to its next state, and points its plans at what they should run there. */
void shape_apply(shape_record *record, shape_event event);

/* Who serves while nothing is decided: the earlier winner, else the best guess, else the default.
 * May be NULL. */
candidate *shape_fallback(const shape_record *record);

/* The winner in force, else the fallback. May be NULL. */
candidate *shape_server(const shape_record *record);

/* Whether its winner is checked against what calls cost, and against the losers. Ranks could not do
 * that without talking, and the other two have asked for a race on their own terms. */
static inline bool shape_is_audited(const shape_record *record)
{
    return !record->op->is_collective && !record->op->policy.active_trials &&
           !record->method.flushes;
}

/* Not yet in the record. Needs no lock. NULL for lack of memory. */
candidate *candidate_create(shape_record *record, const impl *supporter);

/* The one that forcing names: of a space, its winner or else its best. May be NULL. */
candidate *shape_forced(const shape_record *record);

/* Orders fallbacks by state, then by `cost` (0 if unknown), then the default first. */
void candidate_set_preference(candidate *who, double cost);

/* Keeps a copy of `why`, if there is memory. */
void candidate_set_why(candidate *who, const char *why);

#endif
