/* An op: its impls, its policy, and its plans. */
#ifndef KPICK_DISPATCH_OP_H
#define KPICK_DISPATCH_OP_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "device/device.h"
#include "dispatch/context.h"
#include "dispatch/table.h"
#include "measure/filler.h"
#include "measure/verify.h"
#include "model/learner.h"
#include "support/build_id.h"
#include "support/error.h"

/* Immutable once listed, but for what is atomic, and the list only grows, so it is read with no
 * lock. */
typedef struct impl {
    kpick_impl_desc desc; /* its strings point into `text` */
    uint32_t index;
    build_id code;
    /* See points.h. A point's index follows those of all impls, and its `next` is the next point.
     */
    const kpick_space_desc *space; /* if it is one */
    const struct impl *family;     /* if it is a point: its space */
    const int64_t *point;
    /* The cache shows it wrong on some shape, and its op has no check to try it by. */
    atomic_bool is_known_wrong;
    _Atomic uint64_t wrong_in_build; /* the cache_build_bits of an entry that does */
    filler_need *need, own_need;     /* the pointer lets it learn, through a const impl */
    _Atomic(struct impl *) next;
    char text[];
} impl;

/* The last is for the point that a search is trying. */
enum { IMPL_INDEXES = 2 * KPICK_MAX_IMPLS, PROBE_INDEX = IMPL_INDEXES - 1 };

/* The model knows a space as one impl, which costs what its best point does. */
static inline const impl *impl_or_space(const impl *which)
{
    return which->family ? which->family : which;
}

typedef struct {
    uint64_t bits[IMPL_INDEXES / 64];
} impl_set;

static inline void impl_set_add(impl_set *set, const impl *which)
{
    set->bits[which->index / 64] |= UINT64_C(1) << which->index % 64;
}

static inline bool impl_set_has(const impl_set *set, const impl *which)
{
    return set->bits[which->index / 64] >> which->index % 64 & 1;
}

typedef struct {
    verify_rules rules;
    const impl *reference;
    char cache_key[KPICK_MAX_NAME + 32];
    _Atomic(_Atomic uint64_t *) passes; /* see candidate_vouch */
} op_check;

/* How a shape's trials are timed. Samples from two methods are never compared. */
typedef struct {
    enum { TIMED_ON_HOST, TIMED_BY_EVENTS, TIMED_BY_SYNCHRONISED_WALL } clock;
    bool flushes;
} timing;

/* As kpick_target.countdowns has them: a cache line for each thread, with a count for each period
 * of 2^bits calls, and at 0 for the policy's. Cached shapes have a second set. */
enum { WATCH_THREADS = 256, WATCH_PERIODS = 16, WATCH_WORDS = WATCH_THREADS * WATCH_PERIODS };

/* See usage.h. */
typedef enum { CALL_RACED, CALL_CACHED, CALL_PREDICTED, CALL_FIXED, CALL_KINDS } call_kind;

/* Of one period's countdowns. */
typedef struct {
    int64_t added; /* to them, since they were made */
    uint64_t samples;
    double sampled_gain_ns;
    float latest_gain_ns;
} watched_calls;

typedef struct {
    _Atomic uint64_t calls[CALL_KINDS];
    _Atomic int64_t saved_ns;
    watched_calls watched[2][WATCH_PERIODS];
    uint64_t trials;
    double trial_ns, tuning_ns;
    bool has_uncounted;
} op_usage;

typedef struct shape_record shape_record;

/* The op's records by shape; see index.h. */
typedef struct {
    shape_record **chains;
    size_t chain_count;
    _Atomic(shape_record *) kept; /* the newest; the list is read with no lock */
    size_t kept_count;
    shape_record *recent; /* the least lately used first */
    size_t recent_count;
    uint32_t *tallies;
    plan_table met; /* the shapes that kpick_op_shape lists */
} record_index;

struct kpick_op {
    size_t rank;
    plan_table plans;

    kpick_context *context;
    kpick_device *device; /* NULL: the CPU */
    void (*reset)(void *args, const int64_t *shape, void *user);
    void *user;
    /* What a plan runs while it cannot point at an impl. Its `user` is the binding. */
    int (*enter)(void *args, const kpick_launch *launch);
    int (*enter_serve_only)(void *args, const kpick_launch *launch);
    /* Fixed before the first shape; NULL for none. */
    struct bucket_rule *buckets;
    op_check *check;
    bool is_collective;
    kpick_agreement agreement;
    uint64_t agreed_seed;

    /* Written under the lock, and read without it too. */
    _Atomic(impl *) impls;
    _Atomic(impl *) points;                     /* the newest first */
    _Atomic(const struct space_hooks *) spaces; /* NULL while it has none */
    _Atomic(const impl *) forced;
    _Atomic(const impl *) declared_default;
    atomic_uint impl_count;
    _Atomic uint64_t longest_timeout_ns; /* for earlier work, which may be some impl's first run */
    atomic_bool has_time_trigger;
    atomic_bool has_forcing_news;
    atomic_bool is_used;
    /* The impls, and the imports or all news, for which these were read from the cache. */
    _Atomic uint64_t model_stamp, rejections_stamp;

    /* Guards the rest, and every record of this op. */
    pthread_mutex_t *lock;
    record_index records;
    learner model;
    op_usage usage;
    uint64_t lessons_stored;
    impl *last_impl;
    bool has_raced;
    uint32_t live_builds;     /* of points */
    double live_builds_ns[2]; /* what the latest took */
    kpick_policy policy;
    uint32_t serial; /* rises with each change to its impls, policy or forcing */
    uint32_t policy_serial;
    uint64_t policy_set_ns;
    uint32_t *watch_countdowns;
    uint64_t watch_random;
    struct pending_trials *pending;
    struct binding *loose_bindings;
    char forced_name[KPICK_MAX_NAME + 1];
    bool must_check_forced_name;
    bool must_list_impls;

    /* Under the context's lock. The key is the device's address, then the name. */
    UT_hash_handle hh;
    char key[sizeof(kpick_device *) + KPICK_MAX_NAME + 1];
    char name[KPICK_MAX_NAME + 1];
    char shape_names[KPICK_MAX_NAME + 1];
};

/* An impl, a space or a point that the op has listed; else NULL. */
impl *op_impl_named(const kpick_op *op, const char *name);

/* Refuses to change `what` once the op has met a shape. */
kpick_status op_check_unused(const kpick_op *op, const char *what);

/* The error for asking `what` of a collective op. */
kpick_status op_refuse_collective(const kpick_op *op, const char *what);

/* Whether the impl is of an arch that the op runs, and takes the shape; never a space. Hold no
 * lock. */
bool impl_supports(const kpick_op *op, const impl *which, const int64_t *shape);

/* Runs its hook, if it has one. Hold no lock. */
int impl_prepare(const impl *which, const int64_t *shape, void **state);

/* The shape must outlive the target. */
kpick_target impl_target(const impl *which, const int64_t *shape, void *state);

/* For a new op, or under its lock. `name` may be NULL. */
void op_set_forced_name(kpick_op *op, const char *name);

/* Logs, once, the list that "op:?" asked for or a forced name that no impl has. This waits for the
 * op's first use, when its impls are all there. */
void op_report_forcing(kpick_op *op);

/* The time, if a trigger needs it; else 0, with no clock read. Hold no lock. */
uint64_t op_trigger_time(const kpick_op *op);

/* What timing may add to a lone run, which finds the clock's code cold. Hold no lock. */
static inline double op_slack_ns(kpick_op *op)
{
    return 16 * (op->device ? op->device->info.event_resolution_ns
                            : host_clock_read_cost(&op->context->clock));
}

/* "wall", "events" or "synchronised wall". */
const char *timing_clock_name(timing method);

timing timing_for(const kpick_op *op, const kpick_policy *policy, bool has_host_impl);

static inline bool timing_is_same(timing a, timing b)
{
    return a.clock == b.clock && a.flushes == b.flushes;
}

/* These need the lock. */

/* NULL for lack of memory. */
uint32_t *op_countdowns(kpick_op *op, bool is_cached, unsigned bits);

static inline double op_tune_budget_ns(const kpick_op *op)
{
    return op->policy.tune_budget_ns ? (double)op->policy.tune_budget_ns : 300e6;
}

static inline size_t op_max_shapes(const kpick_op *op)
{
    return op->policy.max_shapes ? op->policy.max_shapes : 65536;
}

/* Whether every rank would act on it alike. */
static inline bool policy_suits_collective(const kpick_policy *policy)
{
    return !policy->watch_every && !policy->rerace_after_ns &&
           !(policy->flags & KPICK_POLICY_ISOLATE);
}

/* Refuses a NULL op, or a NULL shape where it has a rank. */
static inline kpick_status op_check_shape(const char *function, const kpick_op *op,
                                          const int64_t *shape)
{
    if (!op)
        return error_null(function, "op");
    if (!shape && op->rank > 0)
        return error_set(KPICK_ERROR_INVALID, "%s: shape is NULL, but the op \"%s\" has rank %zu",
                         function, op->name, op->rank);
    return KPICK_OK;
}

#endif
