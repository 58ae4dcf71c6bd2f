#include "attention/attention.h"

const bundled_impl *const attention_impls[] = {
    &attention_reference,
#ifdef WITH_AVX2
    &attention_avx2,
#endif
#ifdef WITH_AVX512
    &attention_avx512,
#endif
#ifdef WITH_NEON
    &attention_neon,
#endif
    NULL,
};

kpick_status kpick_attention_op(kpick_context *context, kpick_op **out)
{
    return bundled_op_create(context, "attention", ATTENTION_RANK, ATTENTION_SHAPE_NAMES,
                             attention_impls, out);
}
