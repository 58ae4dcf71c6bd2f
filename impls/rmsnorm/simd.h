/* rmsnorm for the instruction set whose header came first. With RMSNORM_STREAMS defined it writes y
 * past the caches, which saves reading a y that is too large for them. */
#ifndef KPICK_IMPLS_RMSNORM_SIMD_H
#define KPICK_IMPLS_RMSNORM_SIMD_H

#include <math.h>

#include "rmsnorm/rmsnorm.h"

#define CHAINS ((size_t)4) /* independent sums, to cover an FMA's latency */
#define STEP (CHAINS * VEC_LANES)
#define STRETCH (64 * STEP) /* floats summed in single precision, which bounds its error */
#define ROWS_AHEAD 2        /* a row is summed this early, to hide the wait for its square root */
#define FETCH_AHEAD ((size_t)1024) /* floats */

/* Outside this range a square may have overflowed or vanished. */
#define MIN_MEAN_SQUARE 1e-30
#define MAX_MEAN_SQUARE 1e30

#ifdef RMSNORM_STREAMS
#define STREAMS true
#define NAME_SUFFIX "_streaming"
#define WORTH_ALIGNING VEC_LANES
#define store_output vec_stream
#define end_output vec_end_streams
#else
#define STREAMS false
#define NAME_SUFFIX ""
#define WORTH_ALIGNING (32 * VEC_LANES) /* floats that repay one more masked store */
#define store_output vec_store
#define end_output() (void)0
#endif

/* A pass along the width, which scales one row, sums the squares of another, or does both. Doing
 * both keeps the reads from memory going beside the writes. */
typedef struct {
    vec scale;
    const float *x, *weight, *summed, *fetched;
    float *y;
    bool scales, sums;
} row_pass;

INLINE vec pass_few(row_pass pass, size_t i, size_t count, vec sum)
{
    vec_mask mask = vec_first(count);
    if (pass.scales)
        vec_store_masked(pass.y + i, mask,
                         vec_mul(vec_mul(vec_load_masked(pass.x + i, mask), pass.scale),
                                 vec_load_masked(pass.weight + i, mask)));
    vec value = pass.sums ? vec_load_masked(pass.summed + i, mask) : vec_zero();
    return vec_fma(value, value, sum);
}

INLINE vec pass_vector(row_pass pass, size_t i, vec sum)
{
    if (pass.sums) {
        vec value = vec_load(pass.summed + i);
        sum = vec_fma(value, value, sum);
        if (STREAMS && pass.scales)
            prefetch_to_l2(pass.fetched + i);
    }
    if (pass.scales)
        store_output(pass.y + i,
                     vec_mul(vec_mul(vec_load(pass.x + i), pass.scale), vec_load(pass.weight + i)));
    return sum;
}

/* Gives the sum of squares. */
INLINE double run_pass(row_pass pass, size_t width)
{
    size_t i = pass.scales && width >= WORTH_ALIGNING ? floats_to_alignment(pass.y, VEC_LANES) : 0;
    vec ends = i ? pass_few(pass, 0, i, vec_zero()) : vec_zero();
    double squares = 0;
    for (;;) {
        vec sums[CHAINS] = {ends, vec_zero(), vec_zero(), vec_zero()};
        size_t end = smaller(i + STRETCH, width);
        for (; i + STEP <= end; i += STEP) {
            UNROLL
            for (size_t v = 0; v < CHAINS; v++)
                sums[v] = pass_vector(pass, i + v * VEC_LANES, sums[v]);
        }
        for (; i + VEC_LANES <= end; i += VEC_LANES)
            sums[0] = pass_vector(pass, i, sums[0]);
        if (i < end)
            sums[1] = pass_few(pass, i, end - i, sums[1]);
        squares += (double)vec_sum(vec_add(vec_add(sums[0], sums[1]), vec_add(sums[2], sums[3])));
        if (end == width)
            return squares;
        ends = vec_zero();
    }
}

/* 0 if single precision cannot serve the row. */
INLINE float scale_for(const rmsnorm_problem *problem, double squares)
{
    double mean = squares * (1 / (double)problem->width) + problem->epsilon;
    return mean >= MIN_MEAN_SQUARE && mean <= MAX_MEAN_SQUARE ? 1 / sqrtf((float)mean) : 0;
}

INLINE float sum_row(const rmsnorm_problem *problem, size_t row)
{
    if (row >= problem->rows)
        return 0;
    row_pass pass = {.sums = true, .summed = problem->x + row * problem->ldx};
    return scale_for(problem, run_pass(pass, problem->width));
}

/* Gives the scale of the row that is ROWS_AHEAD, if there is one. */
INLINE float scale_row(const rmsnorm_problem *problem, size_t row, float scale)
{
    if (scale == 0) {
        rmsnorm_reference_row(problem, row);
        return sum_row(problem, row + ROWS_AHEAD);
    }
    row_pass pass = {.scales = true,
                     .scale = vec_splat(scale),
                     .x = problem->x + row * problem->ldx,
                     .weight = problem->weight,
                     .y = problem->y + row * problem->ldy};
    if (row + ROWS_AHEAD >= problem->rows) {
        run_pass(pass, problem->width);
        return 0;
    }
    pass.sums = true;
    pass.summed = pass.x + ROWS_AHEAD * problem->ldx;
    size_t beyond = (problem->rows - 1 - row - ROWS_AHEAD) * problem->ldx;
    pass.fetched = pass.summed + smaller(beyond, FETCH_AHEAD);
    return scale_for(problem, run_pass(pass, problem->width));
}

static void normalize(const rmsnorm_problem *problem)
{
    float scale = sum_row(problem, 0), next = sum_row(problem, 1);
    for (size_t row = 0; row < problem->rows; row++) {
        float after_next = scale_row(problem, row, scale);
        scale = next;
        next = after_next;
    }
    end_output();
}

static int run(void *args, const kpick_launch *launch)
{
    return rmsnorm_run(args, launch, normalize);
}

#define RMSNORM_SIMD_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME NAME_SUFFIX, .version = "2", .isa = VEC_ISA, .run = run,                  \
        .general = !STREAMS                                                                        \
    }

#endif
