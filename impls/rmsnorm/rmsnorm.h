/* What rmsnorm's impls share. */
#ifndef KPICK_IMPLS_RMSNORM_H
#define KPICK_IMPLS_RMSNORM_H

#include <kpick/ops.h>

#include "common/bundled.h"

extern const bundled_impl rmsnorm_reference, rmsnorm_avx2, rmsnorm_avx512;

/* Checked arguments, with the defaults filled in. rows and width are at least 1. */
typedef struct {
    size_t rows, width, ldx, ldy;
    const float *x, *weight;
    float *y;
    double epsilon;
} rmsnorm_problem;

typedef void rmsnorm_kernel(const rmsnorm_problem *problem);

/* What is wrong with args, or NULL. */
const char *rmsnorm_fault(const kpick_rmsnorm_args *args, const int64_t *shape);

static inline double rmsnorm_epsilon(const kpick_rmsnorm_args *args)
{
    return args->epsilon > 0 ? args->epsilon : 1e-5;
}

/* Checks args, and gives the kernel whatever work there is. */
int rmsnorm_run(const kpick_rmsnorm_args *args, const kpick_launch *launch, rmsnorm_kernel *kernel);

/* One row in double precision, where no float's square overflows or vanishes. */
void rmsnorm_reference_row(const rmsnorm_problem *problem, size_t row);

#endif
