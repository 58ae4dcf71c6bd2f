/* rmsnorm for the instruction set whose header came first. */
#ifndef KPICK_IMPLS_RMSNORM_SIMD_H
#define KPICK_IMPLS_RMSNORM_SIMD_H

#include <math.h>

#include "rmsnorm/rmsnorm.h"

#define CHAINS 8                  /* independent sums, to cover an FMA's latency */
#define STRETCH (512 * VEC_LANES) /* floats summed in single precision, which bounds its error */
#define WORTH_ALIGNING (32 * VEC_LANES) /* floats that repay one more masked store */

/* Outside this range a square may have overflowed or vanished. */
#define MIN_MEAN_SQUARE 1e-30
#define MAX_MEAN_SQUARE 1e30

INLINE float sum_squares(const float *x, size_t count)
{
    vec sums[CHAINS];
    UNROLL
    for (size_t v = 0; v < CHAINS; v++)
        sums[v] = vec_zero();
    size_t i = 0;
    for (; i + CHAINS * VEC_LANES <= count; i += CHAINS * VEC_LANES) {
        UNROLL
        for (size_t v = 0; v < CHAINS; v++) {
            vec value = vec_load(x + i + v * VEC_LANES);
            sums[v] = vec_fma(value, value, sums[v]);
        }
    }
    for (; i < count; i += VEC_LANES) {
        vec value = vec_load_masked(x + i, vec_first(smaller(count - i, VEC_LANES)));
        sums[0] = vec_fma(value, value, sums[0]);
    }
    vec low = vec_add(vec_add(sums[0], sums[1]), vec_add(sums[2], sums[3]));
    vec high = vec_add(vec_add(sums[4], sums[5]), vec_add(sums[6], sums[7]));
    return vec_sum(vec_add(low, high));
}

/* 0 if single precision cannot serve the row. */
INLINE float row_scale(const rmsnorm_problem *problem, size_t row)
{
    const float *x = problem->x + row * problem->ldx;
    double squares = 0;
    for (size_t i = 0; i < problem->width; i += STRETCH)
        squares += (double)sum_squares(x + i, smaller(problem->width - i, STRETCH));
    double mean = squares * (1 / (double)problem->width) + problem->epsilon;
    return mean >= MIN_MEAN_SQUARE && mean <= MAX_MEAN_SQUARE ? 1 / sqrtf((float)mean) : 0;
}

INLINE void scale_few(size_t count, vec scale, const float *x, const float *weight, float *y)
{
    vec_mask mask = vec_first(count);
    vec scaled = vec_mul(vec_load_masked(x, mask), scale);
    vec_store_masked(y, mask, vec_mul(scaled, vec_load_masked(weight, mask)));
}

INLINE void scale_row(size_t width, vec scale, const float *x, const float *weight, float *y)
{
    size_t i = width >= WORTH_ALIGNING ? floats_to_alignment(y, VEC_LANES) : 0;
    if (i)
        scale_few(i, scale, x, weight, y);
#pragma GCC unroll 4
    for (; i + VEC_LANES <= width; i += VEC_LANES)
        vec_store(y + i, vec_mul(vec_mul(vec_load(x + i), scale), vec_load(weight + i)));
    if (i < width)
        scale_few(width - i, scale, x + i, weight + i, y + i);
}

static void normalize(const rmsnorm_problem *problem)
{
    /* Summing one row ahead hides the wait for its square root. */
    float scale = row_scale(problem, 0);
    for (size_t row = 0; row < problem->rows; row++) {
        float next_scale = row + 1 < problem->rows ? row_scale(problem, row + 1) : 0;
        if (scale > 0)
            scale_row(problem->width, vec_splat(scale), problem->x + row * problem->ldx,
                      problem->weight, problem->y + row * problem->ldy);
        else
            rmsnorm_reference_row(problem, row);
        scale = next_scale;
    }
}

static int run(void *args, const kpick_launch *launch)
{
    return rmsnorm_run(args, launch, normalize);
}

#define RMSNORM_SIMD_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME, .version = "1", .isa = VEC_ISA, .run = run, .general = true              \
    }

#endif
