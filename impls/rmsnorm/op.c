#include "rmsnorm/rmsnorm.h"

kpick_status kpick_rmsnorm_op(kpick_context *context, kpick_op **out)
{
    static const bundled_impl *const impls[] = {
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
    return bundled_op_create(context, "rmsnorm", 2, impls, out);
}
