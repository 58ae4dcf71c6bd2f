/* The fields that make two decisions the same one. A `stored` decision has its impls in order of
 * name; a `wanted` one may have them in any order. */
#ifndef KPICK_CACHE_KEY_H
#define KPICK_CACHE_KEY_H

#include "cache/cache.h"
#include "cache/fingerprint.h"

fingerprint key_fingerprint(const cache_decision *decision);
fingerprint key_model_fingerprint(const cache_decision *key);
fingerprint key_search_fingerprint(const cache_decision *key);

/* Each gives one field of a final decision's fingerprint, and reads only what that needs. */
uint64_t key_shape_hash(const char *op, const int64_t *shape, size_t rank);
uint64_t key_family(const cache_decision *key);

/* Of all but the shape's values, the impls and the verdict. */
bool key_same_family(const cache_decision *left, const cache_decision *right);

/* The op, its rank, and the device but for its count of cores. */
bool key_same_hardware(const cache_decision *left, const cache_decision *right);

/* Those, the clock, the tag, and whether it is a bucket. */
bool key_is_kin(const cache_decision *left, const cache_decision *right);

/* For kin: why the stored decision is only a guess at the wanted one; NULL if it holds. */
const char *key_change(const cache_decision *stored, const cache_decision *wanted);

bool key_same_impls(const cache_decision *stored, const cache_decision *wanted);

/* Of the op and shape alone. */
bool key_same_shape(const cache_decision *left, const cache_decision *right);

/* 0 if the rest of the key is the same, and larger the more they differ. */
unsigned key_distance(const cache_decision *stored, const cache_decision *wanted);

/* NULL if it has no impl of that name. */
const cache_impl *key_impl_named(const cache_decision *stored, const char *name);

typedef struct {
    char text[2048];
} key_difference;

/* Each of those fields that differs, in words. */
key_difference key_describe_difference(const cache_decision *stored, const cache_decision *wanted);

#endif
