#include "dispatch/table.h"

#include <stdlib.h>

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

void table_free(plan_table *table)
{
    for (slot_array *array = atomic_load(&table->current), *older; array; array = older) {
        older = array->outgrown;
        free(array);
    }
    free(table->in_order);
}
