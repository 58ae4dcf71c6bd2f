#include "linear/linear.h"

const bundled_impl *const linear_impls[] = {
    &linear_reference,
#ifdef WITH_AVX2
    &linear_avx2,
#endif
#ifdef WITH_AVX512
    &linear_avx512,
#endif
#ifdef WITH_NEON
    &linear_neon,
#endif
    NULL,
};

kpick_status kpick_linear_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "linear", LINEAR_RANK, LINEAR_SHAPE_NAMES, linear_impls, out);
}
