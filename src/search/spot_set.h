/* A set of points, by their hashes. Starts zeroed, and its slots are the owner's to free. */
#ifndef KPICK_SEARCH_SPOT_SET_H
#define KPICK_SEARCH_SPOT_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint64_t *slots;
    size_t size; /* 0, or a power of two */
} spot_set;

/* Where the hash is, or else would go. The set must have a size. */
static inline uint64_t *spot_set_slot(const spot_set *set, uint64_t hash)
{
    size_t at = (size_t)(hash >> 1) & (set->size - 1);
    while (set->slots[at] && set->slots[at] != hash)
        at = (at + 1) & (set->size - 1);
    return &set->slots[at];
}

/* Makes room for that many in all. False for lack of memory. */
static inline bool spot_set_reserve(spot_set *set, size_t count)
{
    spot_set grown = {NULL, 64};
    while (grown.size < 2 * count)
        grown.size *= 2;
    if (grown.size <= set->size)
        return true;
    grown.slots = calloc(grown.size, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < set->size; i++)
        if (set->slots[i])
            *spot_set_slot(&grown, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = grown;
    return true;
}

#endif
