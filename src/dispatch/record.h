/* All that an op knows about one shape, or about those of a bucket that the same impls support.
 * Only shape_apply changes where a record stands. */
#ifndef KPICK_DISPATCH_RECORD_H
#define KPICK_DISPATCH_RECORD_H

#include "dispatch/op.h"
#include "model/audit.h"
#include "model/outlook.h"
#include "race/race.h"
#include "race/watch.h"

typedef struct candidate candidate;
typedef struct lineup lineup;

/* For an impl that is out without having returned a code in this process. */
enum { NO_FAILURE_CODE = -1 };

/* In candidate.users, beside the count. */
#define STATE_READY (1U << 31)

/* An impl that supports the shape. */
struct candidate {
    shape_record *record;
    const impl *impl;
    uint32_t position; /* in the record */

    /* Read with no lock, when an impl declines or fails. */
    atomic_int failure_code; /* nonzero: it has failed, or been rejected */
    atomic_uint check_declines;
    _Atomic(candidate *) next;
    _Atomic uint64_t preference; /* the lowest goes first */
    atomic_bool is_unchecked;    /* checking is on, and it has not passed */

    atomic_bool is_retired; /* from its space's shortlist; it then has a failure code too */

    /* What its prepare hook made; see states.h. */
    atomic_bool is_pinned;
    atomic_bool is_spare;
    atomic_uint users;
    void *prepared;

    kpick_impl_state state;
    bool lost_heat;       /* of a race that is run in heats */
    bool sits_out;        /* of the next race */
    bool has_passed;      /* a check on this shape, as the cache says */
    bool is_out_for_good; /* it crashed, hung, was wrong or was excluded */
    bool is_searched;     /* a point, found on this very shape */
    uint8_t place;        /* on its shortlist */
    uint8_t failures;
    bool was_stalled;
    bool has_run; /* to its end, as a trial */
    char *why;    /* it is out; may be NULL */
    entrant_report report;
    audit_standing audited;
    double prepare_ns, release_ns;
    double surcharge_ns; /* what the watch found its rare spikes to add */
    float predicted_ns;  /* if that is what kept it out of the race */
    float listed_ns;     /* a point's cost where it was found */
    float first_run_ns;  /* 0 before it; negative if it was not timed alone */
};

typedef struct {
    candidate *winner; /* NULL: undecided */
    kpick_verdict verdict;
    kpick_source source;
} shape_decision;

typedef enum {
    /* The stages of a shape's life. */
    SHAPE_PREDICTED, /* the model chooses for each call */
    SHAPE_RACING,
    SHAPE_DECIDED,
    SHAPE_RERACING, /* its winner stands meanwhile */
    /* These override its stage for as long as they hold. */
    SHAPE_FIXED,      /* there is nothing to choose: it is forced or frozen, or has one impl */
    SHAPE_UNSERVABLE, /* no impl can serve it */
    SHAPE_UNAGREED,   /* with the other ranks of a collective op */
} shape_state;

struct shape_record {
    kpick_op *op;
    const int64_t *example; /* one of its exact shapes, to ask `supports` about; NULL at rank 0 */

    /* The index's. */
    shape_record *next_in_chain;
    shape_record *prev, *next; /* among the recent, or the kept */
    atomic_uint holds;
    atomic_bool is_kept;
    _Atomic(struct attachment *) attachments;
    bool is_indexed;
    bool is_exception; /* to its prediction, and so worth more than other recent records */
    uint8_t reprieves;
    bool has_serve_only;

    /* Read with no lock. */
    _Atomic(candidate *) candidates;
    _Atomic(candidate *) server;    /* for serve-only plans; it is prepared */
    _Atomic(candidate *) locked_in; /* NULL: the call needs the lock */
    atomic_bool has_trigger;
    _Atomic(uint32_t *) countdowns; /* the watch's, if it has one */
    atomic_int calls_to_retry;      /* of a failed impl; 0 if none is to be */
    _Atomic int64_t calls_left;
    _Atomic uint64_t rerace_at_ns; /* 0: never */
    uint32_t gap_fillers;          /* threads that are looking for a point to serve it */
    atomic_bool stale;             /* the op has changed, or a candidate has failed */
    _Atomic call_kind kind;        /* of its calls */
    _Atomic float gain_ns;         /* of each, over the default impl */
    atomic_uint slow_calls;
    atomic_uint device_countdown; /* the watch's; a launch costs far more than sharing it */

    /* Under the op's lock. */
    shape_state state, stage;
    shape_decision in_force;
    shape_decision measured; /* raced or cached */
    candidate *earlier_winner;
    candidate *best_guess; /* the prediction, or the leader of an unfinished race */
    bool is_agreed;
    bool has_host_impl;
    timing method;
    uint32_t candidate_count;
    uint32_t impls_seen, news_seen, serial, policy_serial;
    uint32_t shortlists_seen;         /* see shortlist_stamp; 0: none */
    uint32_t listings, listings_seen; /* changes to its points, and those looked for in the cache */
    unsigned fork_generation;
    uint32_t opening; /* rises whenever a race under way would no longer count */
    uint32_t races;
    uint32_t retries;      /* of a provisional verdict */
    candidate *challenger; /* of the winner, if that is what the race is */
    audit audited;
    uint32_t tuners;          /* threads in kpick_tune, for which calls hold back their trials */
    lineup *live;             /* the race that calls are running */
    struct race_story *story; /* of the latest finished race; may be NULL */
    watch *watched;           /* what the watch has seen of the winner; may be NULL */
    outlook prospects;        /* the guide's; it has none once the shape is decided */
    int64_t shape[];          /* the bucket's */
};

/* NULL at rank 0. */
static inline const int64_t *record_shape(const shape_record *record)
{
    return record->op->rank ? record->shape : NULL;
}

/* For messages: "%s %s" takes the op and shape. */
#define RECORD_LABEL(record)                                                                       \
    (record)->op->name, shape_text(record_shape(record), (record)->op->rank).text

/* NULL if the impl (which may be NULL) is not one. Needs no lock. */
static inline candidate *record_candidate_for(const shape_record *record, const impl *wanted)
{
    candidate *each = wanted ? record->candidates : NULL;
    while (each && each->impl != wanted)
        each = each->next;
    return each;
}

static inline bool candidate_is_prepared(const candidate *who)
{
    return who->users & STATE_READY;
}

/* ---- The rest need the op's lock. ---- */

static inline bool record_is_final(const shape_record *record)
{
    return record->measured.verdict == KPICK_CLEAR || record->measured.verdict == KPICK_TIE;
}

static inline bool record_is_racing(const shape_record *record)
{
    return record->state == SHAPE_RACING || record->state == SHAPE_RERACING;
}

/* A challenge leaves the verdict as it is, unless it succeeds. */
static inline bool record_is_open(const shape_record *record)
{
    return record->state == SHAPE_PREDICTED || (record_is_racing(record) && !record->challenger);
}

/* Whether an impl that no prediction set aside has yet to be checked. */
static inline bool record_has_unchecked(const shape_record *record)
{
    const candidate *each = record->op->check ? record->candidates : NULL;
    while (each &&
           (each->state != KPICK_STATE_UNCHECKED || each->predicted_ns > 0 || each->is_retired))
        each = each->next;
    return each != NULL;
}

/* Usable, or it may be once it is checked. */
static inline bool candidate_is_open(const candidate *who)
{
    return who->state != KPICK_STATE_FAILED && who->state != KPICK_STATE_REJECTED &&
           !who->is_retired;
}

static inline bool candidate_is_usable(const candidate *who)
{
    return who && candidate_is_open(who) && who->state != KPICK_STATE_UNCHECKED;
}

static inline bool candidate_is_out_for_good(const candidate *who)
{
    return who->state == KPICK_STATE_REJECTED ||
           (who->state == KPICK_STATE_FAILED && who->is_out_for_good);
}

/* False for a point that has a better one of its space beside it. */
static inline bool candidate_leads(const candidate *who)
{
    const candidate *each = who->impl->family ? who->record->candidates : NULL;
    while (each && !(each->impl->family == who->impl->family && each->place < who->place &&
                     candidate_is_open(each)))
        each = each->next;
    return !each;
}

/* NULL unless the op has a check, and its reference can serve the shape. */
static inline candidate *record_reference(const shape_record *record)
{
    const op_check *check = record->op->check;
    candidate *reference = check ? record_candidate_for(record, check->reference) : NULL;
    return candidate_is_usable(reference) ? reference : NULL;
}

/* 0 if it is unknown. */
static inline double candidate_first_call_ns(const candidate *who)
{
    return who->first_run_ns > 0 ? (double)who->first_run_ns : 0;
}

#endif
