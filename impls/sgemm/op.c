#include "sgemm/sgemm.h"

#include <string.h>

#include "common/arguments.h"

static bool ends_before_flags(const kpick_sgemm_args *args)
{
    return args->struct_size == offsetof(kpick_sgemm_args, c) + sizeof args->c;
}

static uint64_t flags_of(const kpick_sgemm_args *args)
{
    return ends_before_flags(args) ? 0 : args->flags;
}

bool sgemm_accumulates(const kpick_sgemm_args *args)
{
    return flags_of(args) & KPICK_SGEMM_ACCUMULATE;
}

static const char *fault_of(const kpick_sgemm_args *args, const int64_t *shape, bool transposed)
{
    if (!args)
        return "args is NULL";
    const char *fault = ends_before_flags(args) ? NULL : struct_fault(args, sizeof *args);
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

enum { LARGE_SIDE = 512, MANY_ROWS = 255, COMPUTE_BOUND_ROWS = 32 };

static bool is_large_past(const int64_t *shape, int64_t rows)
{
    return shape[0] > rows && shape[1] >= LARGE_SIDE && shape[2] >= LARGE_SIDE;
}

static bool has_wider(cpu_isa isa)
{
    return isa == ISA_AVX2 && cpu_runs(ISA_AVX512);
}

bool sgemm_in_place_may_win(const int64_t *shape, cpu_isa isa)
{
    return !is_large_past(shape, has_wider(isa) ? COMPUTE_BOUND_ROWS : MANY_ROWS);
}

bool sgemm_packed_may_win(const int64_t *shape, cpu_isa isa)
{
    return !(has_wider(isa) && is_large_past(shape, MANY_ROWS));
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

/* In both lists the packed impls lead, widest first: where the default does not support a shape,
 * the first impl that does stands in for it. */

const bundled_impl *const sgemm_impls[] = {
#ifdef WITH_AVX512
    &sgemm_avx512_packed,
#endif
#ifdef WITH_AVX2
    &sgemm_avx2_packed,
#endif
#ifdef WITH_NEON
    &sgemm_neon_packed,
#endif
    &sgemm_reference,
#ifdef WITH_AVX2
    &sgemm_avx2_skinny,
    &sgemm_avx2_row,
#endif
#ifdef WITH_AVX512
    &sgemm_avx512_skinny,
    &sgemm_avx512_row,
#endif
#ifdef WITH_NEON
    &sgemm_neon_skinny,
    &sgemm_neon_row,
#endif
    NULL,
};

kpick_status kpick_sgemm_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "sgemm", 3, sgemm_impls, out);
}

const bundled_impl *const sgemm_nt_impls[] = {
#ifdef WITH_AVX512
    &sgemm_nt_avx512_packed,
#endif
#ifdef WITH_AVX2
    &sgemm_nt_avx2_packed,
#endif
#ifdef WITH_NEON
    &sgemm_nt_neon_packed,
#endif
    &sgemm_nt_reference,
#ifdef WITH_AVX2
    &sgemm_nt_avx2_dot,
#endif
#ifdef WITH_AVX512
    &sgemm_nt_avx512_dot,
#endif
#ifdef WITH_NEON
    &sgemm_nt_neon_dot,
#endif
    NULL,
};

kpick_status kpick_sgemm_nt_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "sgemm_nt", 3, sgemm_nt_impls, out);
}
