/* Running a call that is no trial: falling back when an impl declines, and reporting a failure.
 * Unless the call may block, nothing here locks, allocates or logs. */
#ifndef KPICK_DISPATCH_SERVE_H
#define KPICK_DISPATCH_SERVE_H

#include "dispatch/record.h"
#include "measure/device_run.h"

/* One call by the application. */
typedef struct {
    kpick_op *op;
    const int64_t *shape; /* exact; NULL at rank 0 */
    void *args;
    void *stream; /* NULL: the device's own */
    bool may_block;
    uint32_t impls_seen; /* in a bucket, later impls may not support this exact shape */

    uintptr_t saved_device;
    bool knows_stream_kind;
    stream_kind stream_kind;
    bool is_checking;
    int error_number;            /* errno, as the caller or the latest impl left it */
    bool skipped_an_impl;        /* that cannot run on such a stream */
    kpick_status prepare_status; /* of the latest hook that failed */
} call;

/* Whether the candidate takes the call's exact shape. */
bool call_supports(const call *work, const candidate *runner);

/* That, whether it suits the stream, and whether it is prepared, or can be now. If so, the caller
 * holds its state. */
bool call_hold(call *work, candidate *runner);

/* Makes the op's device current, if it has one. Only KPICK_OK needs a call_leave. */
kpick_status call_enter(call *work);
void call_leave(const call *work);

/* Asks the driver only once. Always live on the CPU. */
stream_kind call_stream_kind(call *work);

/* For an op on a device: how to run the impl there, with no timing. */
device_run call_on_device(const call *work, const impl *runner, const kpick_target *target);

/* Runs it untimed, and deals with whatever it returns. */
kpick_status serve_with(call *work, candidate *runner, bool is_watched);

/* Deals with what `runner` returned: after a decline the others are tried, best first. */
kpick_status serve_recover(call *work, candidate *runner, run_result result);

/* Reports a failure or a timeout, and takes the impl out of the shape's races if it is at fault. */
kpick_status serve_failure(candidate *runner, run_result result, bool may_block);

/* Sees that the candidate has a state, unless a capture forbids that. */
kpick_status serve_prepare(call *work, candidate *who);

/* The error for a call that every impl declined. */
kpick_status serve_all_declined(const call *work);

#endif
