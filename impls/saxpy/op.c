#include "saxpy/saxpy.h"

/* No reset hook: repeated runs move y by a constant step, which does not change their cost. */
kpick_status kpick_saxpy_op(kpick_context *context, kpick_op **out)
{
    static const bundled_impl *const impls[] = {
        &saxpy_reference,
#ifdef WITH_AVX2
        &saxpy_avx2,
#endif
#ifdef WITH_AVX512
        &saxpy_avx512,
#endif
#ifdef WITH_NEON
        &saxpy_neon,
#endif
        NULL,
    };
    return bundled_op_create(context, "saxpy", 1, SAXPY_SHAPE_NAMES, impls, out);
}
