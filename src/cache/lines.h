/* The text of a whole cache, in memory. Any bytes are safe to pass; nothing here touches a file. */
#ifndef KPICK_CACHE_LINES_H
#define KPICK_CACHE_LINES_H

#include "cache/index.h"
#include "support/log.h"

typedef struct {
    size_t used; /* sound entries that added a key */
    size_t superseded;
    size_t damaged;
    size_t newer;
    size_t first_unused_line; /* the first damaged or newer one, from 1; 0 for none */
    const char *first_fault;
} lines_report;

/* Whether the text is plainly something other than a cache, even a damaged one. */
bool lines_are_foreign(text_span text);

/* Adds the sound entries to the index, later ones over earlier, and the newer entries, each under
 * a key of its own. False for lack of memory. */
bool lines_load(text_span text, cache_index *index, lines_report *report);

/* Warns of the first line that was not used, if there was one. */
void lines_warn(const lines_report *report, const char *origin, const logger *log);

/* The text less its superseded and damaged lines, for you to free. The rest keep their bytes and
 * their order. NULL for lack of memory. */
char *lines_compact(text_span text, size_t *length);

#endif
