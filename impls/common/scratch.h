/* Working memory that an impl's calls borrow, one buffer for each call in flight. The op owns the
 * pool, so nothing is tied to a thread or outlives an unloaded library. It takes no lock. */
#ifndef KPICK_IMPLS_SCRATCH_H
#define KPICK_IMPLS_SCRATCH_H

#include <stddef.h>

#define SCRATCH_READY 4   /* calls in flight up to this many never allocate */
#define SCRATCH_SLOTS 256 /* calls in flight past this many allocate a buffer each time */

typedef struct scratch_pool scratch_pool;

typedef struct {
    void *memory; /* aligned to a cache line; NULL if memory is lacking */
    size_t slot;
} scratch;

/* buffer_bytes is a multiple of a cache line. If memory is lacking this gives NULL, which serves
 * as a pool with no slots. */
scratch_pool *scratch_pool_create(size_t buffer_bytes);

/* Takes a scratch_pool with nothing borrowed, or NULL. */
void scratch_pool_destroy(void *pool);

/* buffer_bytes is what the pool was created with. */
scratch scratch_borrow(scratch_pool *pool, size_t buffer_bytes);

/* Not for a failed borrow. */
void scratch_return(scratch_pool *pool, scratch borrowed);

#endif
