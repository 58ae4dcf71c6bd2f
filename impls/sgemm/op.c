/* The impls of both ops, and which of them race a shape. */
#include "sgemm/sgemm.h"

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
