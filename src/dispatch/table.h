/* An op's plans by shape. Readers take no lock and write nothing: plans are never removed, and a
 * table that has been outgrown is kept until the op ends (all of them together are smaller than
 * the current one). Writers hold the op's lock. */
#ifndef KPICK_DISPATCH_TABLE_H
#define KPICK_DISPATCH_TABLE_H

#include <stdatomic.h>

#include <kpick/kpick.h>

typedef struct binding binding;

/* What the hot path reads, kept apart from the binding so that many plans fit the CPU's caches. */
struct kpick_plan {
    _Atomic(const kpick_target *) ready; /* the one pointer of the inline call */
    binding *binding;
    int64_t shape[]; /* absent in a serve-only plan */
};

typedef struct slot_array {
    uint64_t shift; /* from a hash to a slot */
    size_t mask;
    struct slot_array *outgrown;
    _Atomic(kpick_plan *) slots[];
} slot_array;

typedef struct {
    _Atomic(slot_array *) current;
    kpick_plan **in_order;
    size_t count;
    char *slab; /* the newest; each starts with a pointer to the one before */
    size_t slab_used, slab_size;
} plan_table;

static inline uint64_t shape_hash(const int64_t *shape, size_t rank)
{
    static const uint64_t factors[] = {0x9E3779B97F4A7C15, 0xC13FA9A902A6328F, 0x91E10DA5C79E7B1D,
                                       0xD1B54A32D192ED03};
    uint64_t hash = 0;
    for (size_t i = 0; i < rank; i++) {
        if (i % 4 == 0)
            hash = (hash ^ hash >> 29) * factors[3];
        hash += (uint64_t)shape[i] * factors[i % 4];
    }
    return hash;
}

static inline bool plan_has_shape(const kpick_plan *plan, const int64_t *shape, size_t rank)
{
    int64_t difference = 0;
    for (size_t i = 0; i < rank; i++)
        difference |= plan->shape[i] ^ shape[i];
    return difference == 0;
}

/* Inlined, so that a constant rank unrolls it. */
__attribute__((always_inline)) static inline kpick_plan *
table_find(const plan_table *table, const int64_t *shape, size_t rank)
{
    const slot_array *array = atomic_load_explicit(&table->current, memory_order_acquire);
    for (size_t at = shape_hash(shape, rank) >> array->shift;; at = (at + 1) & array->mask) {
        kpick_plan *plan = atomic_load_explicit(&array->slots[at], memory_order_acquire);
        if (__builtin_expect(!plan, 0) || __builtin_expect(plan_has_shape(plan, shape, rank), 1))
            return plan;
    }
}

/* Both are false for lack of memory. */
bool table_init(plan_table *table);
bool table_insert(plan_table *table, kpick_plan *plan, size_t rank);

/* Zeroed memory for a plan, on a cache line, which lasts as long as the table. Plans lie together,
 * so that calls over many shapes touch few pages. NULL for lack of memory. */
void *table_allocate(plan_table *table, size_t size);

void table_free(plan_table *table);

#endif
