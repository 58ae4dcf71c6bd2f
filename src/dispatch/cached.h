/* Carries decisions between records and the context's cache. */
#ifndef KPICK_DISPATCH_CACHED_H
#define KPICK_DISPATCH_CACHED_H

#include "dispatch/record.h"

typedef struct {
    bool may_be_provisional; /* set by the caller: the record has no winner of its own */
    kpick_verdict verdict;   /* undecided: a miss */
    cache_impl *impls;       /* in the order of the candidates */
    uint32_t count;
} cached_ranking;

/* Looks for a decision among the record's first `count` candidates and `new_count` more, not yet
 * listed. Hold no lock. False for lack of memory. */
bool cached_find(const shape_record *record, uint32_t count, const candidate *newcomers,
                 uint32_t new_count, timing method, cached_ranking *out);

/* Gives the candidates their cached evidence. Needs the op's lock. */
shape_decision cached_apply(shape_record *record, const cached_ranking *found);

void cached_free(cached_ranking *found);

/* Stores the record's decision, if it was raced to a verdict that the context keeps. Hold no lock.
 */
void cached_store(shape_record *record);

#endif
