/* Splits cases among workers by their cost. */
#include <kpick/suite.h>

#include <stdlib.h>

#include "support/error.h"

/* A case with its cost, or a shard with its load. */
typedef struct {
    double weight;
    size_t index;
} weighed;

static int compare_heaviest_first(const void *a, const void *b)
{
    const weighed *first = a, *second = b;
    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

static bool is_lighter(weighed a, weighed b)
{
    return a.weight != b.weight ? a.weight < b.weight : a.index < b.index;
}

/* Restores a heap, lightest on top, whose top has grown. */
static void sink_top(weighed *heap, size_t count)
{
    weighed top = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_lighter(heap[child + 1], heap[child]);
        if (!is_lighter(heap[child], top))
            break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

kpick_status kpick_assign_shards(const double *costs, size_t count, uint32_t shards,
                                 uint32_t *owners)
{
    if (shards == 0 || shards > KPICK_MAX_SHARDS || (count && (!costs || !owners)))
        return error_set(KPICK_ERROR_INVALID,
                         "kpick_assign_shards needs costs, owners, and 1 to %u shards",
                         KPICK_MAX_SHARDS);
    for (size_t i = 0; i < count; i++)
        if (!(costs[i] >= 0))
            return error_set(KPICK_ERROR_INVALID, "kpick_assign_shards: cost %zu is %g", i,
                             costs[i]);
    weighed *cases = calloc(count + shards, sizeof *cases);
    if (!cases)
        return error_no_memory("splitting the cases");
    weighed *loads = cases + count;
    for (size_t i = 0; i < count; i++)
        cases[i] = (weighed){costs[i], i};
    for (size_t i = 0; i < shards; i++)
        loads[i].index = i;
    qsort(cases, count, sizeof *cases, compare_heaviest_first);

    for (size_t i = 0; i < count; i++) {
        owners[cases[i].index] = (uint32_t)loads[0].index;
        loads[0].weight += cases[i].weight;
        sink_top(loads, shards);
    }
    free(cases);
    return KPICK_OK;
}
