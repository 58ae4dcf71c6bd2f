/* All that an op knows about one shape, or those of a bucket that the same impls support. A record
 * lives as long as its op, and so does each of its candidates and routes, because a call on another
 * thread may still be using any of them. */
#ifndef KPICK_DISPATCH_RECORD_H
#define KPICK_DISPATCH_RECORD_H

#include "dispatch/op.h"
#include "race/race.h"

typedef struct candidate candidate;
typedef struct lineup lineup;
typedef struct shape_record shape_record;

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

timing timing_for(const kpick_op *op, const kpick_policy *policy, bool has_host_impl);

/* For an impl that is out without having returned a code in this process. */
enum { NO_FAILURE_CODE = -1 };

/* An impl that supports the shape. */
struct candidate {
    route direct; /* with no shape, which is the call's; its state is set once it is prepared */
    shape_record *record;
    const impl *impl;

    /* Read with no lock, when an impl declines or fails. */
    _Atomic(candidate *) next;
    _Atomic uint64_t preference; /* the lowest goes first */
    atomic_int failure_code;     /* nonzero: it has failed, or been rejected */
    atomic_bool is_unchecked;    /* checking is on, and it has not passed */
    atomic_bool is_prepared;

    kpick_impl_state state;
    char *why; /* it is out; may be NULL */
    entrant_report report;
    double prepare_ns;
    double release_ns;
    double surcharge_ns; /* what the watch found its rare spikes to add */
    bool was_stalled;
    bool has_run;       /* to its end, as a trial */
    float first_run_ns; /* 0 before it; negative if it was not timed alone */
    struct watched *watched;
};

typedef struct {
    candidate *winner; /* NULL: undecided */
    kpick_verdict verdict;
    kpick_source source;
} shape_decision;

struct shape_record {
    kpick_op *op;
    bucket *bucket;
    shape_record *older; /* in the bucket */

    /* Read with no lock. */
    _Atomic(candidate *) candidates;
    _Atomic(candidate *) server;      /* for serve-only plans; it is prepared */
    _Atomic(const route *) locked_in; /* NULL: the call needs the lock */
    atomic_bool has_trigger;
    _Atomic int64_t calls_left;
    _Atomic uint64_t rerace_at_ns; /* 0: never */
    atomic_bool stale;             /* the op has changed, or a candidate has failed */

    /* Under the op's lock. */
    const route *plain_route; /* locked_in, if plans may run it with no bookkeeping */
    bool bindings_are_current;
    uint32_t impls_seen;
    uint32_t imports_seen;
    uint32_t candidate_count;
    uint32_t policy_serial;
    timing method;
    bool has_host_impl;
    uint32_t opening;        /* rises whenever a race under way would no longer count */
    shape_decision measured; /* raced or cached; see record_decision for what is in force */
    candidate *earlier_winner;
    candidate *best_guess; /* a neighbour's winner, or the leader of an unfinished race */
    bool is_agreed; /* with the other ranks of a collective op, which one thread calls at a time */
    bool rerace_due;
    uint32_t races;
    uint32_t retries; /* of a provisional verdict */
    lineup *live;     /* the race that calls are running */
    uint32_t tuners;  /* threads in kpick_tune, for which calls hold back their own trials */
    unsigned fork_generation;
    struct race_story *story;           /* of the latest finished race; may be NULL */
    struct race_conditions *conditions; /* under which kpick_tune ran it; may be NULL */
    int64_t example[];                  /* one of its exact shapes, to ask `supports` about */
};

/* The bucket's; NULL at rank 0. */
const int64_t *record_shape(const shape_record *record);

/* For messages: "%s %s" takes the op and shape. */
#define RECORD_LABEL(record)                                                                       \
    (record)->op->name, shape_text(record_shape(record), (record)->op->rank).text

/* ---- These take the op's lock themselves. ---- */

/* Brings the record up to date with its op. On KPICK_OK, and only then, returns holding the lock.
 */
kpick_status record_lock(shape_record *record);

kpick_status record_reopen(shape_record *record);

void record_destroy(shape_record *record);

/* ---- These need the op's lock. ---- */

/* Adds a record to the bucket. NULL for lack of memory. */
shape_record *record_create(kpick_op *op, bucket *home, const int64_t *example);

void records_mark_stale(kpick_op *op);

/* What is in force: the forced impl, else the only candidate, else what was measured, else in a
 * frozen context the default. */
shape_decision record_decision(const shape_record *record);

/* False if no impl can serve the shape. */
bool record_can_serve(const shape_record *record);

/* Whether calls should run trials: the shape is undecided, or due to race again. */
bool record_wants_race(const shape_record *record);

static inline bool record_is_final(const shape_record *record)
{
    return record->measured.verdict == KPICK_CLEAR || record->measured.verdict == KPICK_TIE;
}

/* Whether kpick_tune has impls to check. */
bool record_has_unchecked(const shape_record *record);

/* The winner in force, else the fallback. May be NULL. */
candidate *record_server(const shape_record *record);

/* Who serves while nothing is decided: the earlier winner, else the best guess, else the default.
 * May be NULL. */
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

/* Takes it out of the record's races, as failed or rejected. `why` may be NULL. Publish afterwards.
 */
void candidate_exclude(candidate *who, kpick_impl_state state, const char *why);

/* Lets it back in, to be checked first if it has not passed. */
void candidate_readmit(candidate *who);

/* Keeps a copy of `why`, if there is memory. */
void candidate_set_why(candidate *who, const char *why);

static inline void candidate_note_run(candidate *who, sample taken)
{
    bool was_timed_alone = taken.runs <= 1 && sample_is_possible(taken) && sample_cost(taken) > 0;
    if (who->first_run_ns == 0)
        who->first_run_ns = was_timed_alone ? (float)sample_cost(taken) : -1;
}

/* 0 if it is unknown. */
static inline double candidate_first_call_ns(const candidate *who)
{
    return who->first_run_ns > 0 ? (double)who->first_run_ns : 0;
}

static inline bool candidate_is_usable(const candidate *who)
{
    return who && who->state != KPICK_STATE_FAILED && who->state != KPICK_STATE_REJECTED &&
           who->state != KPICK_STATE_UNCHECKED;
}

/* ---- These need no lock. ---- */

/* NULL if the impl (which may be NULL) is not one. */
candidate *record_candidate_for(const shape_record *record, const impl *wanted);

/* Sends the next ordinary call through its entry, to bring the record up to date. */
void record_mark_stale(shape_record *record);

#endif
