/* The public suite: the bundled ops with their usual cases. */
#include "suite/listed_ops.h"

static kpick_status list_usual_cases(kpick_suite *suite, listed_op which, const op_listing *listing,
                                     kpick_op *op)
{
    (void)which;
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < listing->usual_shape_count && status == KPICK_OK; i++) {
        kpick_case desc = {.struct_size = sizeof desc, .op = op, .shape = listing->usual_shapes[i]};
        status = kpick_suite_add_case(suite, &desc);
    }
    return status;
}

kpick_status kpick_ops_suite(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    if (!context || !suite)
        return kpick_set_error(KPICK_ERROR_INVALID, context ? "kpick_ops_suite: suite is NULL"
                                                            : "kpick_ops_suite: context is NULL");
    return list_ops(context, device, suite, LISTED_PUBLIC_OPS, list_usual_cases);
}
