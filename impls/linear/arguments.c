#include "linear/linear.h"

#include "common/arguments.h"

static const char *weights_fault(const kpick_linear_args *args)
{
    size_t bytes;
    const void *data = kpick_constant_data(args->w, &bytes);
    int64_t rows = args->transposed ? args->n : args->k,
            columns = args->transposed ? args->k : args->n;
    const char *fault =
        matrix_fault(data, rows, columns, args->ldw, MATRIX_FAULTS("w", "ldw", "its rows' length"));
    if (fault || rows == 0 || columns == 0)
        return fault;
    if ((uintptr_t)data % dtype_bytes(args->dtype))
        return "w is not aligned to its dtype";
    int64_t elements = (rows - 1) * leading_dimension(args->ldw, columns) + columns;
    return (size_t)elements > bytes / dtype_bytes(args->dtype) ? "w is smaller than its shape"
                                                               : NULL;
}

const char *linear_fault(const kpick_linear_args *args, const int64_t *shape)
{
    const char *fault = struct_fault(args, sizeof *args);
    if (fault)
        return fault;
    if (args->flags & ~KPICK_SGEMM_ACCUMULATE)
        return "flags has a bit that this version lacks";
    int64_t m = args->m, n = args->n, k = args->k;
    if (m < 0 || n < 0 || k < 0)
        return "m, n or k is negative";
    if (args->dtype != KPICK_F32 && args->dtype != KPICK_F16 && args->dtype != KPICK_BF16)
        return "dtype is not KPICK_F32 (0), KPICK_F16 (2) or KPICK_BF16 (3)";
    if (args->transposed > 1)
        return "transposed is neither 0 nor 1";
    if (m != shape[0] || n != shape[1] || k != shape[2] || args->dtype != shape[3] ||
        args->transposed != shape[4])
        return "m, n, k, dtype or transposed differs from the shape";
    fault = matrix_fault(args->x, m, k, args->ldx, MATRIX_FAULTS("x", "ldx", "k"));
    if (!fault)
        fault = matrix_fault(args->y, m, n, args->ldy, MATRIX_FAULTS("y", "ldy", "n"));
    return fault ? fault : weights_fault(args);
}

int linear_run(const kpick_linear_args *args, const kpick_launch *launch, linear_kernel *kernel)
{
    if (launch->state)
        return kernel(launch->state, launch->user);
    const char *fault = linear_fault(args, launch->shape);
    if (fault)
        return refuse_arguments(fault);
    if (args->m == 0 || args->n == 0)
        return 0;
    linear_problem problem = {
        .m = (size_t)args->m,
        .n = (size_t)args->n,
        .k = (size_t)args->k,
        .ldx = (size_t)leading_dimension(args->ldx, args->k),
        .ldw = (size_t)leading_dimension(args->ldw, args->transposed ? args->k : args->n),
        .ldy = (size_t)leading_dimension(args->ldy, args->n),
        .x = args->x,
        .bias = args->bias,
        .y = args->y,
        .constant = args->w,
        .w = kpick_constant_data(args->w, NULL),
        .dtype = (kpick_dtype)args->dtype,
        .transposed = args->transposed,
        .accumulate = args->flags & KPICK_SGEMM_ACCUMULATE,
    };
    if (problem.k)
        return kernel(&problem, launch->user);
    linear_start_rows(&problem);
    return 0;
}

void linear_start_rows(const linear_problem *problem)
{
    for (size_t i = 0; i < problem->m; i++) {
        float *y = problem->y + i * problem->ldy;
        for (size_t j = 0; j < problem->n; j++)
            y[j] = (problem->accumulate ? y[j] : 0) + (problem->bias ? problem->bias[j] : 0);
    }
}
