/* A Bloom filter of fingerprints' shapes. It needs no lock, and an answer reads one word. */
#ifndef KPICK_CACHE_SHAPE_FILTER_H
#define KPICK_CACHE_SHAPE_FILTER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FILTER_WORDS = 1 << 14 };

/* All zero when empty. */
typedef struct {
    _Atomic uint64_t words[FILTER_WORDS];
} shape_filter;

static inline uint64_t filter_bits(uint64_t hash)
{
    uint64_t bits = 0;
    for (int shift = 40; shift < 64; shift += 6)
        bits |= (uint64_t)1 << (hash >> shift & 63);
    return bits;
}

static inline void filter_add(shape_filter *filter, uint64_t hash)
{
    filter->words[hash % FILTER_WORDS] |= filter_bits(hash);
}

static inline bool filter_may_have(const shape_filter *filter, uint64_t hash)
{
    return (filter_bits(hash) & ~filter->words[hash % FILTER_WORDS]) == 0;
}

#endif
