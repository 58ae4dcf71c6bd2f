/* An op bound to one exact shape: its plans, and the record that decides for it. */
#ifndef KPICK_DISPATCH_BINDING_H
#define KPICK_DISPATCH_BINDING_H

#include "dispatch/record.h"

/* A record's route with this binding's shape. Immutable once made. */
typedef struct own_route {
    route way;
    const route *source; /* NULL: not made yet */
    struct own_route *next;
} own_route;

struct binding {
    kpick_op *op;
    kpick_plan *plan;
    route entry;       /* where the plan points unless the record has a plain route */
    own_route *routes; /* the first lies beside the plan: up to rank 4, in its cache line */
    binding *next_in_bucket;

    /* In a bucket, adding an impl may move the binding to another record. */
    _Atomic(shape_record *) record;
    atomic_uint impls_seen; /* when that record was chosen */
    _Atomic(kpick_plan *) serve_only;
    atomic_uint holds; /* plans that callers have not released */
};

static inline const int64_t *binding_shape(const binding *bound)
{
    return bound->op->rank ? bound->plan->shape : NULL;
}

/* ---- These take the op's lock themselves. ---- */

/* Finds the shape's binding, or makes it. */
kpick_status binding_get(kpick_op *op, const int64_t *shape, binding **out);

/* NULL past the end. */
binding *binding_at(kpick_op *op, size_t index);

/* Moves the binding to the right record, if an impl has been added. Locks only then. */
kpick_status binding_refresh(binding *bound);

/* That, and record_lock. */
kpick_status binding_lock(binding *bound, shape_record **record);

/* The same, with the impl that serves prepared. */
kpick_status binding_lock_ready(binding *bound, shape_record **record);

/* Brings each binding whose plan is held up to date, since a serve-only plan cannot. */
void bindings_refresh_held(kpick_op *op);

void binding_destroy(binding *bound);

/* ---- This needs the lock. ---- */

/* Points the plans at what the record has published. */
void binding_publish(binding *bound);

/* ---- These need none. ---- */

/* Whether no older binding has the same record. */
bool binding_is_first_of_record(const binding *bound);

/* Points the plans at their entries. */
void binding_unpublish(binding *bound);

#endif
