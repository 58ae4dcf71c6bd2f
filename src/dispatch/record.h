/* All that an op knows about one shape. A record lives as long as its op, and so does each of its
 * candidates and routes, because a call on another thread may still be using any of them. */
#ifndef KPICK_DISPATCH_RECORD_H
#define KPICK_DISPATCH_RECORD_H

#include "dispatch/op.h"
#include "race/race.h"

typedef struct candidate candidate;
typedef struct lineup lineup;

/* Every target that a plan points to is the start of one of these. */
typedef struct {
    kpick_target target;
    /* Whose code the run returns. NULL: it is kpick's own, and returns a kpick_status. */
    candidate *runner;
} route;

/* How a shape's trials are timed. Samples from two methods are never compared. */
typedef struct {
    enum { TIMED_ON_HOST, TIMED_BY_EVENTS, TIMED_BY_SYNCHRONISED_WALL } clock;
    bool flushes;
} timing;

/* "wall", "events" or "synchronised wall". */
const char *timing_clock_name(timing method);

/* An impl that supports the shape. */
struct candidate {
    route direct;
    shape_record *record;
    const impl *impl;

    /* Read with no lock, when an impl declines or fails. */
    _Atomic(candidate *) next;
    _Atomic uint64_t preference; /* the lowest goes first */
    atomic_int failure_code;     /* nonzero: it has failed */

    kpick_impl_state state;
    entrant_report report;
    double surcharge_ns; /* what the watch found its rare spikes to add */
    bool was_stalled;
    bool has_run; /* to its end, as a trial */
    struct watched *watched;
};

typedef struct {
    candidate *winner; /* NULL: undecided */
    kpick_verdict verdict;
    kpick_source source;
} shape_decision;

struct shape_record {
    kpick_op *op;
    kpick_plan *plan;
    /* A copy of the first winner's route. Up to rank 4, a call then reads one cache line of both.
     */
    route *beside_plan;
    route entry; /* where the plan points unless its winner runs unchecked */

    /* Read with no lock. */
    _Atomic(candidate *) candidates;
    _Atomic(kpick_plan *) serve_only;
    _Atomic(const route *) locked_in; /* NULL: the call needs the lock */
    atomic_bool has_trigger;
    _Atomic int64_t calls_left;
    _Atomic uint64_t rerace_at_ns; /* 0: never */
    atomic_bool stale;             /* the op has changed, or a candidate has failed */
    atomic_uint holds;             /* plans that callers have not released */

    /* Under the op's lock. */
    uint32_t impls_seen;
    uint32_t candidate_count;
    uint32_t policy_serial;
    timing method;
    bool has_host_impl;
    uint32_t opening;        /* rises whenever a race under way would no longer count */
    shape_decision measured; /* raced or cached; see record_decision for what is in force */
    candidate *earlier_winner;
    bool rerace_due;
    uint32_t races;
    uint32_t retries; /* of a provisional verdict */
    lineup *live;     /* the race that calls are running */
    uint32_t tuners;  /* threads in kpick_tune, for which calls hold back their own trials */
    unsigned fork_generation;
    race_entry *history; /* of the latest race, with impls' indexes as entrants */
    uint32_t history_count;
};

static inline const int64_t *record_shape(const shape_record *record)
{
    return record->op->rank ? record->plan->shape : NULL;
}

/* For messages: "%s %s" takes the op and shape. */
#define RECORD_LABEL(record)                                                                       \
    (record)->op->name, shape_text((record)->plan->shape, (record)->op->rank).text

/* ---- These take the op's lock themselves. ---- */

/* Finds the shape's record, or makes it. */
kpick_status record_get(kpick_op *op, const int64_t *shape, shape_record **out);

/* NULL past the end. */
shape_record *record_at(kpick_op *op, size_t index);

/* Brings the record up to date with its op. On KPICK_OK, and only then, returns holding the lock.
 */
kpick_status record_lock(shape_record *record);

/* Does that now for each record whose plan is held, since a serve-only plan cannot. */
void records_refresh_held(kpick_op *op);

kpick_status record_reopen(shape_record *record);

void record_destroy(shape_record *record);

/* ---- These need the op's lock. ---- */

void records_mark_stale(kpick_op *op);

/* What is in force: the forced impl, else the only candidate, else what was measured, else in a
 * frozen context the default. */
shape_decision record_decision(const shape_record *record);

/* False if no impl can serve the shape. */
bool record_can_serve(const shape_record *record);

/* Whether calls should run trials: the shape is undecided, or due to race again. */
bool record_wants_race(const shape_record *record);

/* Who serves while nothing is decided: the earlier winner, else the default. May be NULL. */
candidate *record_fallback(const shape_record *record);

/* Whether a provisional verdict is still owed another race. */
bool record_will_retry(const shape_record *record);

/* Takes a raced or cached decision, starts its triggers from `now_ns`, and publishes it. */
void record_decide(shape_record *record, shape_decision made, uint64_t now_ns);

/* Forgets what was measured, and any race under way. */
void record_forget(shape_record *record);

void record_cancel_race(shape_record *record);

/* Starts the triggers' counts afresh. */
void record_arm_triggers(shape_record *record, uint64_t now_ns);

/* Points the record's plans at what they should run now. */
void record_publish(shape_record *record);

/* Orders fallbacks by state, then by `cost` (0 if unknown), then the default first. */
void candidate_set_preference(candidate *who, double cost);

/* ---- This needs no lock. ---- */

/* Sends the next ordinary call through `entry`, to bring the record up to date. */
void record_mark_stale(shape_record *record);

#endif
