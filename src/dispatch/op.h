/* An op: its impls, its policy, and its plans. */
#ifndef KPICK_DISPATCH_OP_H
#define KPICK_DISPATCH_OP_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "device/device.h"
#include "dispatch/context.h"
#include "dispatch/table.h"
#include "measure/verify.h"
#include "support/error.h"

/* Immutable once listed, and the list only grows, so it is read with no lock. */
typedef struct impl {
    kpick_impl_desc desc; /* its strings point into `text` */
    uint32_t index;
    _Atomic(struct impl *) next;
    char text[];
} impl;

typedef struct {
    uint64_t bits[KPICK_MAX_IMPLS / 64];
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
} op_check;

typedef struct bucket bucket;

struct kpick_op {
    size_t rank;
    plan_table plans;

    kpick_context *context;
    kpick_device *device; /* NULL: the CPU */
    void (*reset)(void *args, const int64_t *shape, void *user);
    void *user;
    /* Fixed before the first shape; NULL for none. */
    struct bucket_rule *buckets;
    op_check *check;
    bool is_collective;
    kpick_agreement agreement;
    uint64_t agreed_seed;

    /* Written under the lock, and read without it too. */
    _Atomic(impl *) impls;
    _Atomic(const impl *) forced;
    _Atomic(const impl *) declared_default;
    _Atomic(bucket *) newest_bucket;
    atomic_uint impl_count;
    _Atomic uint64_t longest_timeout_ns; /* for earlier work, which may be some impl's first run */
    atomic_bool has_time_trigger;
    atomic_bool is_full; /* it holds max_shapes */

    /* Guards the rest, and every record of this op. */
    pthread_mutex_t *lock;
    impl *last_impl;
    kpick_policy policy;
    uint32_t policy_serial;
    uint64_t policy_set_ns;
    uint32_t *watch_countdowns;
    struct pending_trials *pending;
    struct loose_plan *loose_plans;
    struct neighbour *neighbours;
    size_t neighbours_added;
    char forced_name[KPICK_MAX_NAME + 1];
    bool must_check_forced_name;
    bool must_list_impls;

    /* Under the context's lock. The key is the device's address, then the name. */
    UT_hash_handle hh;
    char key[sizeof(kpick_device *) + KPICK_MAX_NAME + 1];
    char name[KPICK_MAX_NAME + 1];
};

/* NULL if there is none. */
const impl *op_impl_named(const kpick_op *op, const char *name);

/* Refuses to change `what` once the op has met a shape. */
kpick_status op_check_unused(const kpick_op *op, const char *what);

/* For a new op, or under its lock: takes the policy, with its default timeouts filled in. */
void op_store_policy(kpick_op *op, const kpick_policy *policy);

/* Whether every rank would act on it alike. */
bool op_policy_suits_collective(const kpick_policy *policy);

/* The error for asking `what` of a collective op. */
kpick_status op_refuse_collective(const kpick_op *op, const char *what);

/* Under the lock. */
double op_tune_budget_ns(const kpick_op *op);
size_t op_max_shapes(const kpick_op *op);

/* Whether the impl is of an arch that the op runs, and takes the shape. Hold no lock. */
bool impl_supports(const kpick_op *op, const impl *which, const int64_t *shape);

/* The shape must outlive the target. */
kpick_target impl_target(const impl *which, const int64_t *shape);

/* For a new op, or under its lock. `name` may be NULL. */
void op_set_forced_name(kpick_op *op, const char *name);

/* Logs, once, the list that "op:?" asked for or a forced name that no impl has. This waits for the
 * op's first use, when its impls are all there. */
void op_report_forcing(kpick_op *op);

/* Under the lock, after the shapes or their limit have changed. */
void op_update_fullness(kpick_op *op);

/* The time, if a trigger needs it; else 0, with no clock read. Hold no lock. */
uint64_t op_trigger_time(const kpick_op *op);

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
