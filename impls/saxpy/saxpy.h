/* What saxpy's impls share: the check of their arguments. */
#ifndef KPICK_IMPLS_SAXPY_H
#define KPICK_IMPLS_SAXPY_H

#include <kpick/ops.h>

#include "common/arguments.h"
#include "common/bundled.h"

#define SAXPY_SHAPE_NAMES "n"

extern const bundled_impl saxpy_reference, saxpy_avx2, saxpy_avx512, saxpy_neon;

/* n is at least 1. */
typedef void saxpy_kernel(size_t n, float alpha, const float *x, float *y);

static inline const char *saxpy_fault(const kpick_saxpy_args *args, const int64_t *shape)
{
    const char *fault = struct_fault(args, sizeof *args);
    if (fault)
        return fault;
    if (args->n < 0)
        return "n is negative";
    if (args->n != shape[0])
        return "n differs from the shape";
    if (args->n > MAX_FLOATS)
        return "x is larger than the address space";
    if (args->n && !args->x)
        return "x is NULL";
    if (args->n && !args->y)
        return "y is NULL";
    return args->reserved ? "reserved is not 0" : NULL;
}

/* Inline, because a short saxpy costs less than one more call. */
static inline int saxpy_run(const kpick_saxpy_args *args, const kpick_launch *launch,
                            saxpy_kernel *kernel)
{
    const char *fault = saxpy_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    if (args->n)
        kernel((size_t)args->n, args->alpha, args->x, args->y);
    return 0;
}

#endif
