/* The impls of both ops. */
#include "sgemm/sgemm.h"

const bundled_impl *const sgemm_impls[] = {
    &sgemm_reference,
#ifdef WITH_AVX2
    &sgemm_avx2_packed,
    &sgemm_avx2_skinny,
    &sgemm_avx2_row,
#endif
#ifdef WITH_AVX512
    &sgemm_avx512_packed,
    &sgemm_avx512_skinny,
    &sgemm_avx512_row,
#endif
#ifdef WITH_NEON
    &sgemm_neon_packed,
    &sgemm_neon_skinny,
    &sgemm_neon_row,
#endif
    NULL,
};

kpick_status kpick_sgemm_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "sgemm", 3, SGEMM_SHAPE_NAMES, sgemm_impls, out);
}

const bundled_impl *const sgemm_nt_impls[] = {
    &sgemm_nt_reference,
#ifdef WITH_AVX2
    &sgemm_nt_avx2_packed,
    &sgemm_nt_avx2_dot,
#endif
#ifdef WITH_AVX512
    &sgemm_nt_avx512_packed,
    &sgemm_nt_avx512_dot,
#endif
#ifdef WITH_NEON
    &sgemm_nt_neon_packed,
    &sgemm_nt_neon_dot,
#endif
    NULL,
};

kpick_status kpick_sgemm_nt_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "sgemm_nt", 3, SGEMM_SHAPE_NAMES, sgemm_nt_impls, out);
}
