/* Decisions in memory, by key. It takes no lock. Nothing leaves it and no key changes until it is
 * cleared, so the key of a decision that it gave out may be read without the owner's lock. */
#ifndef KPICK_CACHE_INDEX_H
#define KPICK_CACHE_INDEX_H

#include "cache/cache.h"

/* All zero when empty. */
typedef struct {
    struct index_node *by_key;
    struct index_node *by_shape;
} cache_index;

/* Copies a decision, whose impls must be in order of name, over any with its key. Gives its number:
 * keys count from 0 in the order first met. For lack of memory gives -1, and changes nothing. */
ptrdiff_t index_put(cache_index *index, const cache_decision *decision);

/* As cache_find. Allocates nothing. */
bool index_find(const cache_index *index, cache_decision *decision);

/* Of the decisions for this op and shape, the one whose key differs least; NULL if none. */
const cache_decision *index_nearest(const cache_index *index, const cache_decision *key);

size_t index_count(const cache_index *index);
void index_clear(cache_index *index);

#endif
