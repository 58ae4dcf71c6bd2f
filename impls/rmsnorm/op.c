#include "rmsnorm/rmsnorm.h"

const bundled_impl *const rmsnorm_impls[] = {
    &rmsnorm_reference,
#ifdef WITH_AVX2
    &rmsnorm_avx2,
    &rmsnorm_avx2_streaming,
#endif
#ifdef WITH_AVX512
    &rmsnorm_avx512,
    &rmsnorm_avx512_streaming,
#endif
#ifdef WITH_NEON
    &rmsnorm_neon,
#endif
    NULL,
};

kpick_status kpick_rmsnorm_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "rmsnorm", 2, RMSNORM_SHAPE_NAMES, rmsnorm_impls, out);
}
