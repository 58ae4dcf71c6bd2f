/* saxpy for the instruction set whose header came first. */
#ifndef KPICK_IMPLS_SAXPY_SIMD_H
#define KPICK_IMPLS_SAXPY_SIMD_H

#include "saxpy/saxpy.h"

#define STEP_VECTORS 4
#define STEP (STEP_VECTORS * VEC_LANES)
#define WORTH_ALIGNING (8 * STEP) /* floats that repay one more masked store */

INLINE void add_few(size_t count, vec alpha, const float *x, float *y)
{
    vec_mask mask = vec_first(count);
    vec_store_masked(y, mask, vec_fma(alpha, vec_load_masked(x, mask), vec_load_masked(y, mask)));
}

INLINE void add_vectors(size_t count, vec alpha, const float *x, float *y)
{
    /* Loads go first, since as far as the compiler knows a store may change x. */
    vec sums[STEP_VECTORS];
    UNROLL
    for (size_t v = 0; v < count; v++)
        sums[v] = vec_fma(alpha, vec_load(x + v * VEC_LANES), vec_load(y + v * VEC_LANES));
    UNROLL
    for (size_t v = 0; v < count; v++)
        vec_store(y + v * VEC_LANES, sums[v]);
}

static void add_scaled(size_t n, float alpha, const float *x, float *y)
{
    vec scale = vec_splat(alpha);
    size_t i = n >= WORTH_ALIGNING ? floats_to_alignment(y, VEC_LANES) : 0;
    if (i)
        add_few(i, scale, x, y);
    for (; i + STEP <= n; i += STEP)
        add_vectors(STEP_VECTORS, scale, x + i, y + i);
    for (; i + VEC_LANES <= n; i += VEC_LANES)
        add_vectors(1, scale, x + i, y + i);
    if (i < n)
        add_few(n - i, scale, x + i, y + i);
}

static int run(void *args, const kpick_launch *launch)
{
    return saxpy_run(args, launch, add_scaled);
}

#define SAXPY_SIMD_IMPL                                                                            \
    {                                                                                              \
        .name = VEC_NAME, .version = "1", .isa = VEC_ISA, .run = run, .general = true              \
    }

#endif
