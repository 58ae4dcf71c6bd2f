#include "sgemm/sgemm.h"

#include <string.h>

#include "common/arguments.h"

/* A struct may end after c, or after any later field. */
#define FIELD_OR_ZERO(args, field)                                                                 \
    ((args)->struct_size > offsetof(kpick_sgemm_args, field) ? (args)->field : 0)

static uint64_t flags_of(const kpick_sgemm_args *args)
{
    return FIELD_OR_ZERO(args, flags);
}

static const char *constant_fault(const kpick_sgemm_args *args, int64_t rows, int64_t columns)
{
    size_t bytes;
    size_t start = (uintptr_t)args->b - (uintptr_t)kpick_constant_data(args->b_constant, &bytes);
    size_t floats = (size_t)((rows - 1) * leading_dimension(args->ldb, columns) + columns);
    return start > bytes || floats > (bytes - start) / sizeof(float) ? "b is not within b_constant"
                                                                     : NULL;
}

bool sgemm_accumulates(const kpick_sgemm_args *args)
{
    return flags_of(args) & KPICK_SGEMM_ACCUMULATE;
}

static const char *fault_of(const kpick_sgemm_args *args, const int64_t *shape, bool transposed)
{
    if (!args)
        return "args is NULL";
    bool is_shorter = args->struct_size == offsetof(kpick_sgemm_args, flags) ||
                      args->struct_size == offsetof(kpick_sgemm_args, b_constant);
    const char *fault = is_shorter ? NULL : struct_fault(args, sizeof *args);
    if (fault)
        return fault;
    if (flags_of(args) & ~KPICK_SGEMM_ACCUMULATE)
        return "flags has a bit that this version lacks";
    int64_t m = args->m, n = args->n, k = args->k;
    if (m < 0 || n < 0 || k < 0)
        return "m, n or k is negative";
    if (m != shape[0] || n != shape[1] || k != shape[2])
        return "m, n or k differs from the shape";
    fault = matrix_fault(args->a, m, k, args->lda, MATRIX_FAULTS("a", "lda", "k"));
    if (!fault)
        fault = transposed ? matrix_fault(args->b, n, k, args->ldb, MATRIX_FAULTS("b", "ldb", "k"))
                           : matrix_fault(args->b, k, n, args->ldb, MATRIX_FAULTS("b", "ldb", "n"));
    if (!fault)
        fault = matrix_fault(args->c, m, n, args->ldc, MATRIX_FAULTS("c", "ldc", "n"));
    if (!fault && n && k && FIELD_OR_ZERO(args, b_constant))
        fault = constant_fault(args, transposed ? n : k, transposed ? k : n);
    return fault;
}

const char *sgemm_fault(const kpick_sgemm_args *args, const int64_t *shape)
{
    return fault_of(args, shape, false);
}

const char *sgemm_nt_fault(const kpick_sgemm_args *args, const int64_t *shape)
{
    return fault_of(args, shape, true);
}

void sgemm_clear(const sgemm_problem *problem)
{
    for (size_t i = 0; !problem->accumulate && i < problem->m; i++)
        memset(problem->c + i * problem->ldc, 0, problem->n * sizeof(float));
}

static int run(const kpick_sgemm_args *args, const kpick_launch *launch, sgemm_kernel *kernel,
               bool transposed)
{
    const char *fault = fault_of(args, launch->shape, transposed);
    if (fault)
        return refuse_arguments(fault);
    if (args->m == 0 || args->n == 0)
        return 0;
    sgemm_problem problem = {
        .m = (size_t)args->m,
        .n = (size_t)args->n,
        .k = (size_t)args->k,
        .lda = (size_t)leading_dimension(args->lda, args->k),
        .ldb = (size_t)leading_dimension(args->ldb, transposed ? args->k : args->n),
        .ldc = (size_t)leading_dimension(args->ldc, args->n),
        .a = args->a,
        .b = args->b,
        .c = args->c,
        .constant = FIELD_OR_ZERO(args, b_constant),
        .transposed = transposed,
        .accumulate = sgemm_accumulates(args),
    };
    if (problem.k)
        return kernel(&problem, launch->user);
    sgemm_clear(&problem);
    return 0;
}

int sgemm_run(const kpick_sgemm_args *args, const kpick_launch *launch, sgemm_kernel *kernel)
{
    return run(args, launch, kernel, false);
}

int sgemm_nt_run(const kpick_sgemm_args *args, const kpick_launch *launch, sgemm_kernel *kernel)
{
    return run(args, launch, kernel, true);
}
