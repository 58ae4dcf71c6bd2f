/* Carries decisions and models between an op and its context's cache. Hold no lock. */
#ifndef KPICK_DISPATCH_STORE_H
#define KPICK_DISPATCH_STORE_H

#include "dispatch/record.h"

/* Looks for a decision among the record's first `count` candidates and the newcomers, not yet
 * listed. The verdict stays undecided on a miss. False for lack of memory. */
bool store_find(const shape_record *record, uint32_t count, const candidate *newcomers,
                timing method, bool may_be_provisional, cache_decision *out);

/* What that gave. */
void store_free(cache_decision *found);

/* Stores the record's decision or, while it has none, the impls that are out for good. */
void store_decision(shape_record *record);

/* False only if the cache has no decision for the bucket. Neither locks nor allocates. */
static inline bool store_may_have(const kpick_op *op, const int64_t *rounded)
{
    cache *store = op->context->cache;
    return store && cache_may_have_shape(store, op->name, rounded, op->rank);
}

/* Takes in what other processes have cached, unless the op is frozen or collective. */
void store_refresh(const kpick_op *op);

static inline uint64_t store_stamp(const kpick_op *op, unsigned changes)
{
    return (uint64_t)changes << 32 | op->impl_count;
}

/* Each of these reads again only if the impls or the cache have changed. Without memory the op just
 * knows less. */
void store_read_model(kpick_op *op);
void store_read_rejections(kpick_op *op);

/* Stores the op's model if it knows more than the cache does: by any lesson, or else by many. */
void store_model(kpick_op *op, bool by_any);

/* What the op's model and searches are timed by. Needs the op's lock. */
timing store_timing(const kpick_op *op);

void store_search(const kpick_op *op, const impl *space, timing method, const int64_t *shape,
                  const search_log *log);
void store_visit_searches(const kpick_op *op, const impl *space, timing method,
                          search_visitor *visit, void *user);

#endif
