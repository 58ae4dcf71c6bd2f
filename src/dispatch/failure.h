/* The status and message for a call that failed, or that no impl can serve. Nothing here changes a
 * record, locks or allocates. */
#ifndef KPICK_DISPATCH_FAILURE_H
#define KPICK_DISPATCH_FAILURE_H

#include "dispatch/record.h"
#include "measure/device_run.h"

/* Whose fault it was. It takes what kpick_fail said, so ask only once. */
impl_failure failure_in(run_result result);
kpick_status report_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
                            run_result result, const impl_failure *failure);
/* Those two together. */
kpick_status describe_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
                              run_result result);

/* Says why no impl can serve the shape. */
kpick_status refuse_shape(const shape_record *record, const int64_t *shape);

#endif
