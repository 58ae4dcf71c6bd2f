#include "dispatch/serve.h"

#include <errno.h>
#include <stdio.h>

#include "dispatch/serve_only.h"
#include "support/error.h"
#include "support/text.h"

kpick_status call_enter(call *work)
{
    kpick_device *device = work->op->device;
    if (!device)
        return work->stream
                   ? error_set(KPICK_ERROR_INVALID,
                               "the op \"%s\" is on the CPU, which has no streams", work->op->name)
                   : KPICK_OK;
    work->stream = work->stream ? work->stream : device->stream;
    return device_enter(device, &work->saved_device);
}

void call_leave(const call *work)
{
    if (work->op->device)
        device_leave(work->op->device, work->saved_device);
}

stream_kind call_stream_kind(call *work)
{
    kpick_device *device = work->op->device;
    if (device && !work->knows_stream_kind)
        work->stream_kind = device->table->kind(device, work->stream);
    work->knows_stream_kind = true;
    return work->stream_kind;
}

device_run call_on_device(const call *work, const impl *runner, const kpick_target *target)
{
    return (device_run){
        .device = work->op->device,
        .stream = work->stream,
        .target = target,
        .args = work->args,
        .on_host = runner->desc.arch == KPICK_ARCH_CPU,
    };
}

static bool suits_stream(call *work, const impl *runner)
{
    if (runner->desc.arch == KPICK_ARCH_CPU)
        return call_stream_kind(work) == STREAM_LIVE;
    return !(runner->desc.flags & KPICK_IMPL_UNSAFE_TO_CAPTURE) ||
           call_stream_kind(work) != STREAM_CAPTURING;
}

static run_result run_untimed(call *work, const impl *runner, const kpick_target *target)
{
    if (!work->op->device)
        return (run_result){.code = kpick_target_run(target, work->args)};
    if (!suits_stream(work, runner)) {
        work->skipped_an_impl = true;
        return (run_result){.code = KPICK_DECLINE};
    }
    device_run run = call_on_device(work, runner, target);
    return device_run_untimed(&run);
}

static bool is_decline(run_result result)
{
    return result.code == KPICK_DECLINE && result.status == KPICK_OK;
}

typedef struct {
    uint64_t bits[KPICK_MAX_IMPLS / 64];
} impl_set;

static void set_add(impl_set *set, const candidate *who)
{
    set->bits[who->impl->index / 64] |= UINT64_C(1) << who->impl->index % 64;
}

static bool set_has(const impl_set *set, const candidate *who)
{
    return set->bits[who->impl->index / 64] >> who->impl->index % 64 & 1;
}

/* Preferences may be changing under another thread; `tried` still lets none run twice. */
static candidate *next_best(const shape_record *record, const impl_set *tried)
{
    candidate *best = NULL;
    for (candidate *each = record->candidates; each; each = each->next)
        if (!each->failure_code && !set_has(tried, each) &&
            (!best || each->preference < best->preference))
            best = each;
    return best;
}

static impl_failure failure_in(run_result result)
{
    impl_failure failure = error_take_impl_failure(result.code);
    if (result.hung)
        return (impl_failure){KPICK_FAULT_IMPL, ETIMEDOUT, "its work passed the deadline"};
    /* Trouble with the device is nobody's fault. */
    if (result.status != KPICK_OK)
        failure.fault = KPICK_FAULT_TRANSIENT;
    return failure;
}

static kpick_status report_failure(const kpick_op *op, const int64_t *shape, const impl *failed,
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
                 bad_arguments ? "refused its arguments" : "failed", failure->code,
                 *failure->reason ? ": " : "", failure->reason);
    error_set_impl_code(failure->code);
    return bad_arguments ? KPICK_ERROR_INVALID : KPICK_ERROR_IMPL_FAILED;
}

/* An impl that was not chosen by a race has none to leave, and its next call may succeed. */
static bool has_race_to_leave(const candidate *who)
{
    const shape_record *record = who->record;
    return who->impl != record->op->forced && !record->op->context->frozen &&
           atomic_load(&record->candidates)->next;
}

kpick_status serve_failure(candidate *runner, run_result result, bool may_block)
{
    shape_record *record = runner->record;
    impl_failure failure = failure_in(result);
    if (failure.fault == KPICK_FAULT_IMPL && has_race_to_leave(runner)) {
        runner->failure_code = failure.code;
        record_mark_stale(record);
        serve_only_replace(record, runner, next_best(record, &(impl_set){0}));
        if (may_block)
            log_message(&record->op->context->log, KPICK_LOG_WARNING,
                        "%s %s: impl \"%s\" failed with code %d%s%s, and leaves the race",
                        RECORD_LABEL(record), runner->impl->desc.name, failure.code,
                        *failure.reason ? ": " : "", failure.reason);
    }
    return report_failure(record->op, record->plan->shape, runner->impl, result, &failure);
}

kpick_status serve_all_declined(const call *work, const int64_t *shape)
{
    return error_set(KPICK_ERROR_DECLINED, "%s %s: every impl declined the call%s", work->op->name,
                     shape_text(shape, work->op->rank).text,
                     work->skipped_an_impl ? ", or cannot be captured or recorded" : "");
}

kpick_status serve_recover(call *work, candidate *runner, run_result result)
{
    if (result.code == 0 && result.status == KPICK_OK)
        return KPICK_OK;
    const shape_record *record = runner->record;
    impl_set tried = {0};
    while (is_decline(result)) {
        set_add(&tried, runner);
        runner = next_best(record, &tried);
        if (!runner)
            return serve_all_declined(work, record->plan->shape);
        result = run_untimed(work, runner->impl, &runner->direct.target);
    }
    return result.code == 0 && result.status == KPICK_OK
               ? KPICK_OK
               : serve_failure(runner, result, work->may_block);
}

kpick_status serve_route(call *work, const route *way)
{
    return serve_recover(work, way->runner, run_untimed(work, way->runner->impl, &way->target));
}

static kpick_status refuse_unsupported(const kpick_op *op, const int64_t *shape, const impl *forced)
{
    shape_string text = shape_text(shape, op->rank);
    if (forced)
        return error_set(KPICK_ERROR_UNSUPPORTED,
                         "%s %s: the forced impl \"%s\" does not support this shape", op->name,
                         text.text, forced->desc.name);
    return error_set(KPICK_ERROR_UNSUPPORTED, "%s %s: %s", op->name, text.text,
                     op->impls ? "no impl supports this shape" : "the op has no impls");
}

kpick_status serve_refuse(const shape_record *record)
{
    const impl *forced = record->op->forced;
    const candidate *first = record->candidates;
    if (forced || !first)
        return refuse_unsupported(record->op, record->plan->shape, forced);

    int code = first->failure_code;
    error_record(
        "%s %s: every impl has failed, \"%s\" with code %d; kpick_rerace lets them back in",
        RECORD_LABEL(record), first->impl->desc.name, code);
    error_set_impl_code(code);
    return KPICK_ERROR_IMPL_FAILED;
}

static run_result run_unrecorded(call *work, const impl *runner, const int64_t *shape)
{
    kpick_target target = impl_target(runner, shape);
    return run_untimed(work, runner, &target);
}

kpick_status serve_unrecorded(call *work, const int64_t *shape)
{
    const kpick_op *op = work->op;
    const impl *forced = op->forced;
    const impl *first = forced ? forced : op->declared_default;
    const impl *runner = first && impl_supports(op, first, shape) ? first : NULL;
    if (forced && !runner)
        return refuse_unsupported(op, shape, forced);

    run_result result =
        runner ? run_unrecorded(work, runner, shape) : (run_result){.code = KPICK_DECLINE};
    for (const impl *each = op->impls; each && is_decline(result); each = each->next) {
        if (each != first && impl_supports(op, each, shape)) {
            runner = each;
            result = run_unrecorded(work, each, shape);
        }
    }
    if (!runner)
        return refuse_unsupported(op, shape, NULL);
    if (is_decline(result))
        return serve_all_declined(work, shape);
    if (result.code == 0 && result.status == KPICK_OK)
        return KPICK_OK;
    impl_failure failure = failure_in(result);
    return report_failure(op, shape, runner, result, &failure);
}
