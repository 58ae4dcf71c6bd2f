#include "common/scratch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define LINE_BYTES 64

struct scratch_pool {
    atomic_bool taken[SCRATCH_SLOTS];
    void *buffers[SCRATCH_SLOTS]; /* NULL until made, by whoever has taken the slot */
};

scratch_pool *scratch_pool_create(size_t buffer_bytes)
{
    scratch_pool *pool = calloc(1, sizeof *pool);
    for (size_t slot = 0; pool && slot < SCRATCH_READY; slot++)
        pool->buffers[slot] = aligned_alloc(LINE_BYTES, buffer_bytes);
    return pool;
}

void scratch_pool_destroy(void *pool)
{
    for (size_t slot = 0; pool && slot < SCRATCH_SLOTS; slot++)
        free(((scratch_pool *)pool)->buffers[slot]);
    free(pool);
}

static bool try_take(atomic_bool *taken)
{
    return !atomic_load_explicit(taken, memory_order_relaxed) &&
           !atomic_exchange_explicit(taken, true, memory_order_acquire);
}

scratch scratch_borrow(scratch_pool *pool, size_t buffer_bytes)
{
    for (size_t slot = 0; pool && slot < SCRATCH_SLOTS; slot++) {
        if (!try_take(&pool->taken[slot]))
            continue;
        if (!pool->buffers[slot])
            pool->buffers[slot] = aligned_alloc(LINE_BYTES, buffer_bytes);
        scratch borrowed = {pool->buffers[slot], slot};
        if (!borrowed.memory)
            scratch_return(pool, borrowed);
        return borrowed;
    }
    return (scratch){aligned_alloc(LINE_BYTES, buffer_bytes), SCRATCH_SLOTS};
}

void scratch_return(scratch_pool *pool, scratch borrowed)
{
    if (borrowed.slot < SCRATCH_SLOTS)
        atomic_store_explicit(&pool->taken[borrowed.slot], false, memory_order_release);
    else
        free(borrowed.memory);
}
