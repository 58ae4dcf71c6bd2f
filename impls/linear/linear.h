/* What the impls of linear share. */
#ifndef KPICK_IMPLS_LINEAR_H
#define KPICK_IMPLS_LINEAR_H

#include <string.h>

#include <kpick/ops.h>

#include "common/bundled.h"

#define LINEAR_SHAPE_NAMES "m,n,k,dtype,transposed"

enum { LINEAR_RANK = 5 };

/* W is packed once, for every instruction set, in panels of this many columns. A panel holds its k
 * rows one after another, in W's own dtype, and the last is filled out with zeros. */
#define PANEL_COLUMNS ((size_t)48)

extern const bundled_impl linear_reference, linear_avx2, linear_avx512, linear_neon;
extern const bundled_impl *const linear_impls[]; /* ends with NULL */

/* Checked arguments, with the defaults filled in. m and n are at least 1. */
typedef struct {
    size_t m, n, k, ldx, ldw, ldy;
    const float *x, *bias;
    float *y;
    kpick_constant *constant;
    const char *w;      /* within the constant */
    const char *panels; /* once they are held */
    kpick_dtype dtype;
    bool transposed, accumulate;
} linear_problem;

static inline size_t dtype_bytes(kpick_dtype dtype)
{
    return dtype == KPICK_F32 ? 4 : 2;
}

static inline size_t panel_count(const linear_problem *problem)
{
    return (problem->n + PANEL_COLUMNS - 1) / PANEL_COLUMNS;
}

static inline size_t panel_bytes(const linear_problem *problem)
{
    return problem->k * PANEL_COLUMNS * dtype_bytes(problem->dtype);
}

/* With no branch, so that loops of it vectorise; and exact even where subnormals are flushed. */
static inline float widen(uint16_t half, kpick_dtype dtype)
{
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)half << 16}, small;
    if (dtype == KPICK_BF16)
        return wide.value;
    uint32_t magnitude = half & 0x7FFFU, is_small = -(uint32_t)(magnitude < 0x400);
    small.value = (float)(int32_t)magnitude * 0x1p-24F;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
    wide.bits = (wide.bits & 0x80000000U) | (small.bits & is_small) | (normal & ~is_small);
    return wide.value;
}

/* What is wrong with args, or NULL. */
const char *linear_fault(const kpick_linear_args *args, const int64_t *shape);

/* Returns as an impl's run does. */
typedef int linear_kernel(const linear_problem *problem, void *user);

/* Checks args, and gives the kernel the problem. A threaded impl passes its part as the launch's
 * state, in place of args. */
int linear_run(const kpick_linear_args *args, const kpick_launch *launch, linear_kernel *kernel);

/* Leaves in Y all but the product. */
void linear_start_rows(const linear_problem *problem);

/* As team_run; see threaded/team.h. */
typedef void linear_team(size_t threads, size_t parts, void (*run_part)(size_t, const void *),
                         const void *job);

/* Gives the panels, to release from the constant; or NULL for lack of memory. `team` may be NULL.
 */
const char *linear_hold_panels(const linear_problem *problem, linear_team *team, size_t threads);

/* The SIMD impls' kernels, which sgemm shares. They hold the panels, unless the problem has them.
 */
linear_kernel linear_multiply_avx2, linear_multiply_avx512, linear_multiply_neon;

#endif
