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

/* Stores the record's decision, if it was raced to a verdict that the context keeps. */
void store_decision(shape_record *record);

/* Whether the op has read what the cache can teach it, with the impls that it has now. */
static inline bool store_is_read(const kpick_op *op)
{
    return op->model_stamp == ((uint64_t)op->context->imports << 32 | op->impl_count);
}

/* Sees to that. Without memory the op just knows less. */
void store_read_model(kpick_op *op);

/* Stores the op's model if it knows more than the cache does: by any lesson, or else by many. */
void store_model(kpick_op *op, bool by_any);

#endif
