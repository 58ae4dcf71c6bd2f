#include "dispatch/live.h"

#include <errno.h>

#include "dispatch/bucket.h"
#include "dispatch/driver.h"
#include "dispatch/failure.h"
#include "dispatch/glance.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/shape.h"
#include "dispatch/usage.h"
#include "dispatch/watched.h"
#include "support/guard.h"

/* Counts the call. A count that can never run out is left alone, so that threads do not contend. */
static bool trigger_is_due(shape_record *record)
{
    if (!record->has_trigger)
        return false;
    uint64_t at_ns = atomic_load_explicit(&record->rerace_at_ns, memory_order_relaxed);
    return (at_ns && op_trigger_time(record->op) >= at_ns) ||
           (atomic_load_explicit(&record->calls_left, memory_order_relaxed) != INT64_MAX &&
            atomic_fetch_sub_explicit(&record->calls_left, 1, memory_order_relaxed) <= 0);
}

/* Counts the call. Hold no lock. */
static bool retries_failed(shape_record *record)
{
    if (record->calls_to_retry <= 0 || atomic_fetch_sub(&record->calls_to_retry, 1) != 1 ||
        record_lock(record) != KPICK_OK)
        return false;
    shape_apply(record, (shape_event){.kind = EVENT_RETRY_DUE});
    pthread_mutex_unlock(record->op->lock);
    return true;
}

static kpick_status counted(const shape_record *record, kpick_status status)
{
    if (status == KPICK_OK)
        usage_count(record->op, record->kind, record->gain_ns);
    return status;
}

/* `winner` is NULL unless one is locked in. */
static kpick_status call_record(call *work, shape_record *record, candidate *winner)
{
    kpick_op *op = work->op;
    driver_step step = {0};
    /* Only a kept record is sure to be there on the other ranks. */
    if (!retries_failed(record) && winner && (record->is_kept || !op->is_collective) &&
        candidate_is_vouched(winner, work->shape) && !trigger_is_due(record)) {
        step.for_watch = op->device && watched_is_due(record);
        bool counts_itself = !op->device && record->countdowns;
        if (!step.for_watch) {
            kpick_status status = serve_with(work, winner, true);
            return counts_itself ? status : counted(record, status);
        }
    }
    kpick_status status = KPICK_OK;
    while (status == KPICK_OK && !step.ran)
        status = driver_call(work, record, &step);
    return counted(record, status);
}

/* Needs the lock, which it gives up. A shape with nothing to choose reads no clock, which only the
 * driver does. */
static kpick_status call_locked(call *work, shape_record *record)
{
    shape_state state = record->state;
    candidate *winner = record->in_force.winner;
    pthread_mutex_unlock(work->op->lock);
    if (state == SHAPE_UNSERVABLE && !work->op->is_collective && !retries_failed(record))
        return refuse_shape(record, work->shape);
    return call_record(work, record,
                       state == SHAPE_FIXED || state == SHAPE_DECIDED ? winner : NULL);
}

/* A call that holds its record, which a cancelled thread must let go of too. */
typedef struct {
    call *work;
    shape_record *record;
    kpick_status status;
} holding_call;

static void call_holding(void *user)
{
    holding_call *held = user;
    held->status = call_locked(held->work, held->record);
}

static void end_holding(void *user)
{
    record_let_go(((holding_call *)user)->record);
}

static kpick_status call_entered(call *work, const binding *bound)
{
    if (bound && !bound->record)
        bound = binding_find(work->op, work->shape);
    shape_record *record = bound ? binding_record(bound) : NULL;
    candidate *winner = record ? record->locked_in : NULL;
    work->impls_seen = bound ? bound->impls_seen : 0;
    if (winner)
        return call_record(work, record, winner);
    kpick_status status = record ? record_lock(record) : KPICK_OK;
    if (record)
        return status == KPICK_OK ? call_locked(work, record) : status;

    if (glance_call(work, &status))
        return status;
    status = lookup_record(work->op, work->shape, LOOKUP_TO_CALL, &record);
    if (status != KPICK_OK)
        return status;
    work->impls_seen = record->impls_seen;
    holding_call held = {work, record, KPICK_OK};
    guard_run(call_holding, end_holding, &held);
    end_holding(&held);
    return held.status;
}

kpick_status live_call(kpick_op *op, const int64_t *shape, const binding *bound, void *args,
                       void *stream)
{
    call work = {.op = op,
                 .shape = shape,
                 .args = args,
                 .stream = stream,
                 .may_block = true,
                 .error_number = errno};
    kpick_status status = call_enter(&work);
    if (status != KPICK_OK)
        return status;
    status = call_entered(&work, bound);
    call_leave(&work);
    usage_log_call(op, shape, true);
    errno = work.error_number;
    return status;
}

kpick_status live_serve_only(const binding *bound, void *args, void *stream)
{
    call work = {.op = bound->op, .shape = binding_shape(bound), .args = args, .stream = stream};
    work.impls_seen = bound->impls_seen;
    work.error_number = errno;
    const shape_record *record = bound->record;
    candidate *server = record->server;
    if (!server)
        return refuse_shape(record, work.shape);
    kpick_status status = call_enter(&work);
    if (status != KPICK_OK)
        return status;
    status = counted(record, serve_with(&work, server, false));
    call_leave(&work);
    usage_log_call(work.op, work.shape, false);
    errno = work.error_number;
    return status;
}

int live_enter(void *args, const kpick_launch *launch)
{
    const binding *bound = launch->user;
    return (int)live_call(bound->op, binding_shape(bound), bound, args, NULL);
}

int live_enter_serve_only(void *args, const kpick_launch *launch)
{
    return (int)live_serve_only(launch->user, args, NULL);
}
