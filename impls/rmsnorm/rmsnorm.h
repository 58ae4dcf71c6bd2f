/* What rmsnorm's impls share. */
#ifndef KPICK_IMPLS_RMSNORM_H
#define KPICK_IMPLS_RMSNORM_H

#include <float.h>

#include <kpick/ops.h>

#include "common/arguments.h"
#include "common/bundled.h"

#define RMSNORM_SHAPE_NAMES "rows,width"

extern const bundled_impl rmsnorm_reference, rmsnorm_avx2, rmsnorm_avx512, rmsnorm_neon;
extern const bundled_impl rmsnorm_avx2_streaming, rmsnorm_avx512_streaming;
extern const bundled_impl *const rmsnorm_impls[]; /* ends with NULL */

/* Checked arguments, with the defaults filled in. rows and width are at least 1. */
typedef struct {
    size_t rows, width, ldx, ldy;
    const float *x, *weight;
    float *y;
    double epsilon;
} rmsnorm_problem;

typedef void rmsnorm_kernel(const rmsnorm_problem *problem);

/* What is wrong with args, or NULL. */
static inline const char *rmsnorm_fault(const kpick_rmsnorm_args *args, const int64_t *shape)
{
    const char *fault = struct_fault(args, sizeof *args);
    if (fault)
        return fault;
    int64_t rows = args->rows, width = args->width;
    if (rows < 0 || width < 0)
        return "rows or width is negative";
    if (rows != shape[0] || width != shape[1])
        return "rows or width differs from the shape";
    if (!(args->epsilon >= 0 && args->epsilon <= DBL_MAX))
        return "epsilon is negative or not finite";
    if (width && !args->weight)
        return "weight is NULL";
    fault = matrix_fault(args->x, rows, width, args->ldx, MATRIX_FAULTS("x", "ldx", "width"));
    if (!fault)
        fault = matrix_fault(args->y, rows, width, args->ldy, MATRIX_FAULTS("y", "ldy", "width"));
    if (!fault && args->y == args->x && rows > 1 && width &&
        leading_dimension(args->ldy, width) != leading_dimension(args->ldx, width))
        fault = "y is x, but ldy is not ldx";
    return fault;
}

static inline double rmsnorm_epsilon(const kpick_rmsnorm_args *args)
{
    return args->epsilon > 0 ? args->epsilon : 1e-5;
}

/* Checks args, and gives the kernel whatever work there is. Inline, for the sake of short rows. */
static inline int rmsnorm_run(const kpick_rmsnorm_args *args, const kpick_launch *launch,
                              rmsnorm_kernel *kernel)
{
    const char *fault = rmsnorm_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    rmsnorm_problem problem = {
        .rows = (size_t)args->rows,
        .width = (size_t)args->width,
        .ldx = (size_t)leading_dimension(args->ldx, args->width),
        .ldy = (size_t)leading_dimension(args->ldy, args->width),
        .x = args->x,
        .weight = args->weight,
        .y = args->y,
        .epsilon = rmsnorm_epsilon(args),
    };
    if (args->rows && args->width)
        kernel(&problem);
    return 0;
}

/* One row in double precision, where no float's square overflows or vanishes. */
void rmsnorm_reference_row(const rmsnorm_problem *problem, size_t row);

#endif
