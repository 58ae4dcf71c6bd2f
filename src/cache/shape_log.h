/* A CSV file of the shapes that an application meets, such as `sgemm,64,3072,768,calls=12`, for
 * `kpick tune --shapes`. Threads, forked children and other processes may add to one file. */
#ifndef KPICK_CACHE_SHAPE_LOG_H
#define KPICK_CACHE_SHAPE_LOG_H

#include "support/log.h"

/* A file of this size is not added to. */
#define SHAPE_LOG_MAX_BYTES ((size_t)16 << 20)

typedef struct shape_log shape_log;

/* Touches no file, and fails only for lack of memory. The logger must outlive *out. */
kpick_status shape_log_open(const char *path, const logger *log, shape_log **out);

/* Appends one line, with `calls` unless that is 0, and waits for no other process. The first
 * trouble is logged, so hold no lock.
 */
void shape_log_add(shape_log *shapes, const char *op, const int64_t *shape, size_t rank,
                   uint64_t calls);

/* Accepts NULL. */
void shape_log_close(shape_log *shapes);

#endif
