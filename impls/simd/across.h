/* Work across the lanes of vecs. Include an instruction set's header first. */
#ifndef KPICK_IMPLS_SIMD_ACROSS_H
#define KPICK_IMPLS_SIMD_ACROSS_H

#include "simd/vector.h"

/* Halvings that take a vec to one lane. */
#define VEC_LEVELS ((size_t)__builtin_ctzl(VEC_LANES))

/* The greatest lane, in every lane. */
INLINE vec vec_highest(vec value)
{
    UNROLL
    for (size_t level = 0; level < VEC_LEVELS; level++)
        value = vec_max(vec_evens(value, value), vec_odds(value, value));
    return value;
}

#endif
