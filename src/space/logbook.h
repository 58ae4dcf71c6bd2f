/* A space's searches, one for each shape: this process's, and those in the cache. */
#ifndef KPICK_SPACE_LOGBOOK_H
#define KPICK_SPACE_LOGBOOK_H

#include "space/space.h"

/* Takes in what is new in the cache, and returns holding the op's lock. Without memory it just
 * knows less. */
void logbook_lock(kpick_op *op, const impl *listed);

/* These two need the lock. The log may be NULL, and lasts until the lock is let go. */
search_log *logbook_find(const kpick_op *op, const impl *listed, const int64_t *shape);
bool logbook_shows_wrong(const impl *listed, const int64_t *point);

/* Keeps a copy, and caches it. False for lack of memory. Hold no lock. */
bool logbook_put(kpick_op *op, const impl *listed, const int64_t *shape, const search_log *log);

/* Caches them all again. Hold no lock. */
void logbook_store(kpick_op *op, const impl *listed);

void logbook_clear(space *family);

/* A list with the search of each space that has one for the shape, as evidence files have it. Hold
 * no lock. NULL for lack of memory. */
json_t *logbook_json(kpick_op *op, const int64_t *shape);

#endif
