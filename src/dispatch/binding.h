/* An op bound to one exact shape: its plans, and where they point. */
#ifndef KPICK_DISPATCH_BINDING_H
#define KPICK_DISPATCH_BINDING_H

#include "dispatch/record.h"

/* Every target that a plan points to is the start of one of these. Immutable once made. */
typedef struct route {
    kpick_target target;
    /* Whose code the run returns. NULL: it is kpick's own, and returns a kpick_status. */
    candidate *runner;
    struct route *next;
} route;

struct binding {
    kpick_op *op;
    kpick_plan *plan;
    route entry;   /* where the plan points while it cannot point at an impl */
    route *routes; /* the first lies beside the plan: up to rank 4, in its cache line */

    /* A kept one, or NULL. In a bucket, adding an impl may move the binding to another. */
    _Atomic(shape_record *) record;
    atomic_uint impls_seen; /* when that record was chosen */
    _Atomic(kpick_plan *) serve_only;
    atomic_uint holds;    /* plans that callers have not released */
    binding *prev, *next; /* if it is loose */
};

/* A binding that has, or once had, this record. */
typedef struct attachment {
    binding *bound;
    struct attachment *next;
} attachment;

static inline const int64_t *binding_shape(const binding *bound)
{
    return bound->op->rank ? bound->plan->shape : NULL;
}

/* NULL if it has none, or must choose again. */
static inline shape_record *binding_record(const binding *bound)
{
    return !bound->op->buckets || bound->impls_seen == bound->op->impl_count ? bound->record : NULL;
}

static inline binding *binding_find(const kpick_op *op, const int64_t *shape)
{
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    return plan ? plan->binding : NULL;
}

/* `countdowns` is NULL unless it is watched. */
route route_to(candidate *runner, const int64_t *shape, uint32_t *countdowns);

/* Points the record's plans at their entries, so that its next call brings it up to date. */
void record_mark_stale(shape_record *record);

/* For an op that is ending. */
void bindings_destroy(kpick_op *op);

/* ---- These need the op's lock. Those that give a binding give NULL for lack of memory. ---- */

/* Finds the shape's binding, or makes one that lasts as long as the op. */
binding *binding_get(kpick_op *op, const int64_t *shape);

/* One that no lookup finds and no record has, for a plan past the op's limit. */
binding *binding_create_loose(kpick_op *op, const int64_t *shape);
void binding_destroy_loose(binding *bound);

/* These two are false for lack of memory. */
bool binding_attach(binding *bound, shape_record *record, uint32_t impls_seen);
bool binding_add_serve_only(binding *bound);

/* Points the plans at what the record has published. */
void bindings_publish(const shape_record *record);

#endif
