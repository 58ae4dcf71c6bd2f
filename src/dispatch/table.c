#include "dispatch/table.h"

#include <stdlib.h>
#include <string.h>

/* Sparse, because a collision costs a mispredicted branch: more than the rest of a call. */
enum { SLOTS_PER_PLAN = 8, FIRST_BITS = 3 };

static void place(slot_array *array, kpick_plan *plan, size_t rank)
{
    size_t at = shape_hash(plan->shape, rank) >> array->shift;
    while (atomic_load_explicit(&array->slots[at], memory_order_relaxed))
        at = (at + 1) & array->mask;
    atomic_store_explicit(&array->slots[at], plan, memory_order_release);
}

static bool grow(plan_table *table, size_t rank)
{
    slot_array *old = atomic_load_explicit(&table->current, memory_order_relaxed);
    uint64_t shift = old ? old->shift - 1 : 64 - FIRST_BITS;
    size_t size = (size_t)1 << (64 - shift);

    kpick_plan **in_order = realloc(table->in_order, size / SLOTS_PER_PLAN * sizeof *in_order);
    if (!in_order)
        return false;
    table->in_order = in_order;
    slot_array *array = calloc(1, sizeof *array + size * sizeof array->slots[0]);
    if (!array)
        return false;

    array->shift = shift;
    array->mask = size - 1;
    array->outgrown = old;
    for (size_t i = 0; i < table->count; i++)
        place(array, in_order[i], rank);
    atomic_store_explicit(&table->current, array, memory_order_release);
    return true;
}

bool table_init(plan_table *table)
{
    return grow(table, 0);
}

bool table_insert(plan_table *table, kpick_plan *plan, size_t rank)
{
    if (table->count * SLOTS_PER_PLAN > atomic_load(&table->current)->mask && !grow(table, rank))
        return false;
    table->in_order[table->count++] = plan;
    place(atomic_load(&table->current), plan, rank);
    return true;
}

void *table_allocate(plan_table *table, size_t size)
{
    enum { CACHE_LINE = 64, MOST_IN_SLAB = 256 };
    /* An odd number of lines spreads the plans over all of a cache's sets. */
    size = ((size + CACHE_LINE - 1) / CACHE_LINE | 1) * CACHE_LINE;
    if (table->slab_used + size > table->slab_size) {
        size_t plans = table->count < MOST_IN_SLAB ? table->count + 1 : MOST_IN_SLAB;
        char *slab = aligned_alloc(CACHE_LINE, CACHE_LINE + plans * size);
        if (!slab)
            return NULL;
        *(char **)(void *)slab = table->slab;
        table->slab = slab;
        table->slab_used = CACHE_LINE;
        table->slab_size = CACHE_LINE + plans * size;
    }
    table->slab_used += size;
    return memset(table->slab + table->slab_used - size, 0, size);
}

void table_free(plan_table *table)
{
    for (char *slab = table->slab, *older; slab; slab = older) {
        older = *(char **)(void *)slab;
        free(slab);
    }
    for (slot_array *array = atomic_load(&table->current), *older; array; array = older) {
        older = array->outgrown;
        free(array);
    }
    free(table->in_order);
}
