/* The latest line for each key, in memory and unparsed. It takes no lock. */
#ifndef KPICK_CACHE_INDEX_H
#define KPICK_CACHE_INDEX_H

#include <kpick/kpick.h>

#include "cache/fingerprint.h"

typedef struct {
    const char *bytes;
    size_t length;
} text_span;

/* All zero when empty. */
typedef struct {
    struct index_node *by_key;
    struct index_node *by_shape;
    struct index_family *by_family;
    struct index_node *in_order; /* of their latest puts */
    size_t count;
    size_t bytes;
    size_t replaced_bytes; /* of lines that others took the place of; yours to reset */
} cache_index;

/* Copies a line over any with its key. False for lack of memory, and then no line has changed. */
bool index_put(cache_index *index, fingerprint print, text_span line);

/* The same for all the lines of `from` or none. On success `from` is fit only to be cleared. */
bool index_absorb(cache_index *index, cache_index *from);

/* Valid until the index changes. Its length is 0 if there is none. */
text_span index_find(const cache_index *index, fingerprint print);

/* Counts the keys of a family, and stores them in no set order unless `keys` is NULL. */
size_t index_list_family(const cache_index *index, uint64_t family, uint64_t *keys);

/* These give lines that each end in a newline, and then a NUL, for you to free; NULL for lack of
 * memory. This one gives the lines of an op and shape, as far as a limit. */
char *index_join_shape(const cache_index *index, fingerprint print, size_t *length);

/* Every line in order, after those of `under` (which may be NULL) whose keys it lacks. */
char *index_join(const cache_index *index, const cache_index *under, size_t *length);

/* Stops, and gives false, when `visit` does. */
bool index_each(const cache_index *index, bool (*visit)(fingerprint, text_span, void *user),
                void *user);

void index_clear(cache_index *index);

#endif
