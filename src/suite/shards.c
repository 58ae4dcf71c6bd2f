#include "suite/shards.h"

#include <stdlib.h>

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

bool shards_assign(const double *costs, size_t count, uint32_t shards, uint32_t *owners)
{
    weighed *cases = calloc(count + shards, sizeof *cases);
    if (!cases)
        return false;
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
    return true;
}
