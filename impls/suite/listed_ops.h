/* Creates the bundled ops with checking on, and lists them in a suite. */
#ifndef KPICK_IMPLS_SUITE_LISTED_OPS_H
#define KPICK_IMPLS_SUITE_LISTED_OPS_H

#include "suite/listing.h"

typedef enum {
    LISTED_SGEMM,
    LISTED_RMSNORM,
    LISTED_SAXPY,
    LISTED_ATTENTION,
    LISTED_SGEMM_NT,
    LISTED_LINEAR,
    LISTED_PUBLIC_OPS,
    LISTED_BLOCK = LISTED_PUBLIC_OPS,
    LISTED_OPS
} listed_op;

typedef kpick_status case_lister(kpick_suite *suite, listed_op which, const op_listing *listing,
                                 kpick_op *op);

/* Lists the first op_count ops that the device has, and then the cases of each. Fails as
 * kpick_ops_suite does. */
kpick_status list_ops(kpick_context *context, kpick_device *device, kpick_suite *suite,
                      size_t op_count, case_lister *list_cases);

#endif
