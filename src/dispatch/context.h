/* A context: the options that its ops share, and their registry. */
#ifndef KPICK_DISPATCH_CONTEXT_H
#define KPICK_DISPATCH_CONTEXT_H

#include <pthread.h>

#include "cache/cache.h"
#include "cache/shape_log.h"
#include "dispatch/force.h"
#include "measure/stopwatch.h"
#include "support/log.h"

struct kpick_context {
    host_clock clock;
    logger log;
    uint64_t seed;
    bool frozen;
    shape_log *shape_log; /* may be NULL */
    atomic_uint imports;
    atomic_uint news;                   /* those, and the times that the file had more entries */
    atomic_bool has_told_change;        /* that what is cached is only a guess */
    atomic_bool has_unstored_decisions; /* made before there was a cache */
    _Atomic(cache *) cache;             /* may be NULL */
    const char *cpu; /* its identity when the cache was opened, whatever the affinity is now */
    char cache_tag[KPICK_MAX_NAME + 1];
    _Atomic(struct known_calibration *) calibrations; /* of a clock of its own */

    pthread_mutex_t *lock; /* guards the rest */
    force_rules forced;
    kpick_op *ops; /* by device and name */
};

/* Once its ops are gone. */
void context_free(kpick_context *context);

/* Registers the op under its name, with what KPICK_FORCE says of it. */
kpick_status context_add_op(kpick_context *context, kpick_op *op);

void context_remove_op(kpick_context *context, kpick_op *op);

/* In the order of their making, until one fails. It holds no lock during a visit. */
kpick_status context_visit_ops(kpick_context *context,
                               kpick_status (*visit)(kpick_op *op, void *user), void *user);

#endif
