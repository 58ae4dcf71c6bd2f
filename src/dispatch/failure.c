#include "dispatch/failure.h"

#include <errno.h>
#include <stdio.h>

#include "support/text.h"

impl_failure failure_in(run_result result)
{
    impl_failure failure = error_take_impl_failure(result.code);
    if (result.hung)
        return (impl_failure){.code = ETIMEDOUT, .reason = "its work passed the deadline"};
    /* Trouble with the device is nobody's fault. */
    if (result.status != KPICK_OK || (result.excused && failure.fault == KPICK_FAULT_IMPL))
        failure.fault = KPICK_FAULT_TRANSIENT;
    return failure;
}

kpick_status report_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
                            run_result result, const impl_failure *failure)
{
    shape_string text = shape_text(shape, op->rank);
    if (result.hung)
        return error_set(KPICK_ERROR_TIMEOUT,
                         "%s %s: impl \"%s\" timed out, and its work may still be running",
                         op->name, text.text, failed->desc.name);
    if (result.status != KPICK_OK) {
        char cause[700];
        snprintf(cause, sizeof cause, "%s", kpick_last_error());
        return error_set(result.status, "%s %s: %s", op->name, text.text, cause);
    }
    bool bad_arguments = failure->fault == KPICK_FAULT_ARGUMENTS;
    error_record("%s %s: impl \"%s\" %s with code %d%s%s", op->name, text.text, failed->desc.name,
                 bad_arguments       ? "refused its arguments"
                 : result.in_prepare ? "failed to prepare"
                                     : "failed",
                 failure->code, *failure->reason ? ": " : "", failure->reason);
    error_set_impl_code(failure->code);
    return bad_arguments ? KPICK_ERROR_INVALID : KPICK_ERROR_IMPL_FAILED;
}

kpick_status describe_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
                              run_result result)
{
    impl_failure failure = failure_in(result);
    return report_failure(op, shape, failed, result, &failure);
}

static kpick_status refuse_unsupported(const kpick_op *op, const int64_t *shape, const impl *forced)
{
    shape_string text = shape_text(shape, op->rank);
    if (forced)
        return error_set(KPICK_ERROR_UNSUPPORTED,
                         "%s %s: the forced impl \"%s\" does not support this shape", op->name,
                         text.text, forced->desc.name);
    return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: %s", op->name, text.text,
                     op->spaces  ? "no impl or point can serve this shape"
                     : op->impls ? "no impl supports this shape"
                                 : "the op has no impls");
}

static kpick_status refuse_unchecked(const kpick_op *op, const int64_t *shape,
                                     const impl *reference)
{
    return error_set(
        KPICK_ERROR_UNSUPPORTED,
        "%s %s: the reference \"%s\" does not support this shape, so no impl can be checked",
        op->name, shape_text(shape, op->rank).text, reference->desc.name);
}

kpick_status refuse_shape(const shape_record *record, const int64_t *shape)
{
    const kpick_op *op = record->op;
    const impl *forced = op->forced;
    const candidate *blamed = record->candidates;
    while (blamed && blamed->is_retired)
        blamed = blamed->next;
    if (forced || !blamed)
        return refuse_unsupported(op, shape, forced);
    const impl *reference = op->check ? op->check->reference : NULL;
    if (reference) {
        blamed = record_candidate_for(record, reference);
        if (!blamed)
            return refuse_unchecked(op, shape, reference);
    }

    int code = blamed->failure_code;
    error_record(
        "%s %s: every impl has failed, \"%s\" with code %d; kpick_rerace lets them back in",
        op->name, shape_text(shape, op->rank).text, blamed->impl->desc.name, code);
    error_set_impl_code(code);
    return KPICK_ERROR_IMPL_FAILED;
}
