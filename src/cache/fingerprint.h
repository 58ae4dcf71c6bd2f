/* A key boiled down to 64 bits, so that a line can be filed without being parsed. Whoever uses a
 * line compares its real key: a collision can cost a race, and never gives a wrong answer. */
#ifndef KPICK_CACHE_FINGERPRINT_H
#define KPICK_CACHE_FINGERPRINT_H

#include "support/random.h"

/* Raise it when a fingerprint or what counts as a sound line changes, so that old seals lapse. */
enum { SEAL_VERSION = 1 };

typedef struct {
    uint64_t shape; /* of the op and shape alone */
    uint64_t key;
    uint64_t family; /* of a decision's op and rank, or a search's op and space; 0 for a model */
} fingerprint;

/* A key's hash is the sum of its parts' hashes, so the order of impls does not matter. Each part
 * starts from its own seed. */
enum {
    SEED_OP = 1,
    SEED_IMPL,
    SEED_CLOCK,
    SEED_DEVICE,
    SEED_TAG,
    SEED_CHECK,
    SEED_BUCKET,
    SEED_RANK,
    SEED_SEARCH
};

typedef struct {
    uint64_t op;
    uint64_t rank;  /* the number itself */
    uint64_t shape; /* goes on from the op's */
    uint64_t impls;
    uint64_t rest; /* the clock, device, tag, check and bucket */
} key_hashes;

static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    uint64_t state = hash ^ word;
    return random_next(&state);
}

static inline uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t length)
{
    hash = hash_word(hash, 0);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001B3U;
    return hash_word(hash, 0);
}

static inline fingerprint decision_print(key_hashes of)
{
    uint64_t family = of.op + hash_word(SEED_RANK, of.rank);
    return (fingerprint){of.shape, of.shape + of.impls + of.rest, family};
}

/* A model has a rank where a decision has a shape. */
static inline fingerprint model_print(key_hashes of)
{
    uint64_t key = decision_print(of).family + of.rest + of.impls;
    return (fingerprint){key, key, 0};
}

/* A search has its space as its one impl. */
static inline fingerprint search_print(key_hashes of)
{
    uint64_t key = hash_word(SEED_SEARCH, decision_print(of).key);
    return (fingerprint){key, key, hash_word(SEED_SEARCH, decision_print(of).family + of.impls)};
}

#endif
