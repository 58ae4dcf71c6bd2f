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

/* Lane i of the result is the sum of rows[i]. The rows are overwritten. */
INLINE vec vec_sum_each(vec rows[VEC_LANES])
{
    /* Each pair's sum joins the back of a queue, which wraps around. */
    UNROLL
    for (size_t i = 0; i < VEC_LANES - 1; i++) {
        vec a = rows[2 * i % VEC_LANES], b = rows[(2 * i + 1) % VEC_LANES];
        rows[i] = vec_add(vec_evens(a, b), vec_odds(a, b));
    }
    return rows[VEC_LANES - 2];
}

INLINE void vec_transpose_square(vec rows[VEC_LANES])
{
    UNROLL
    for (size_t level = 0; level < VEC_LEVELS; level++) {
        vec next[VEC_LANES];
        UNROLL
        for (size_t i = 0; i < VEC_LANES / 2; i++) {
            next[i] = vec_evens(rows[2 * i], rows[2 * i + 1]);
            next[i + VEC_LANES / 2] = vec_odds(rows[2 * i], rows[2 * i + 1]);
        }
        UNROLL
        for (size_t i = 0; i < VEC_LANES; i++)
            rows[i] = next[i];
    }
}

#endif
