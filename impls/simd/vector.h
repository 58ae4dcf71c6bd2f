/* What SIMD code is written against. A file includes one instruction set's header, which defines:
 *
 *   VEC_ISA, VEC_NAME, VEC_LANES, VEC_REGISTERS
 *   VEC_NAMED(name)      name_avx2 and so on
 *   vec                  VEC_LANES floats
 *   vec_mask             the first lanes of a vec; vec_first(count) takes 0 to VEC_LANES
 *   vec_load, vec_store  at any alignment
 *   vec_load_f16, vec_load_bf16         VEC_LANES halves, as floats
 *   vec_load_masked, vec_store_masked   never touch the other lanes' memory, and load them as 0
 *   vec_zero, vec_splat, vec_add, vec_sub, vec_max, vec_mul, vec_fma (a * b + c), vec_sum
 *   vec_evens, vec_odds  those lanes of a, and then those of b
 *   vec_to_exponent      each lane's bits, shifted left by 23
 *   vec_stream           on x86 only: an aligned store past the caches; then vec_end_streams
 */
#ifndef KPICK_IMPLS_VECTOR_H
#define KPICK_IMPLS_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/cpu.h"

/* Together these turn an array of vecs, with bounds that the caller fixes, into registers. */
#if defined(WITH_ROLLED_LOOPS) /* unrolled and instrumented, the kernels take minutes to compile   \
                                */
#define INLINE static inline
#define UNROLL
#elif defined(__clang__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

#define LINE_FLOATS ((size_t)16) /* in a cache line */

INLINE size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

INLINE size_t round_up(size_t count, size_t unit)
{
    return (count + unit - 1) / unit * unit;
}

/* The size that cuts `total` into the fewest parts of at most `most`, as evenly as multiples of
 * `unit` allow. */
INLINE size_t even_part(size_t total, size_t most, size_t unit)
{
    most -= most % unit;
    if (total <= most)
        return total;
    size_t parts = (total + most - 1) / most;
    return round_up((total + parts - 1) / parts, unit);
}

INLINE void prefetch_to_l2(const float *at)
{
    __builtin_prefetch(at, 0, 2);
}

/* The floats from `at` to the next multiple of `lanes` floats in memory. */
INLINE size_t floats_to_alignment(const float *at, size_t lanes)
{
    return -(uintptr_t)at / sizeof(float) % lanes;
}

#endif
