#include "dispatch/serve.h"

#include <errno.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/failure.h"
#include "dispatch/points.h"
#include "dispatch/shape.h"
#include "dispatch/states.h"
#include "support/error.h"
#include "support/text.h"

bool call_supports(const call *work, const candidate *runner)
{
    return !work->op->buckets || runner->impl->index < work->impls_seen ||
           impl_supports(work->op, runner->impl, work->shape);
}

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
        .earlier_work_timeout_ns = work->op->longest_timeout_ns,
        .on_host = runner->desc.arch == KPICK_ARCH_CPU,
        .clock = &work->op->context->clock,
        .need = runner->need,
    };
}

static bool suits_stream(call *work, const impl *runner)
{
    if (runner->desc.arch == KPICK_ARCH_CPU)
        return call_stream_kind(work) == STREAM_LIVE;
    return !(runner->desc.flags & KPICK_IMPL_UNSAFE_TO_CAPTURE) ||
           call_stream_kind(work) != STREAM_CAPTURING;
}

bool call_hold(call *work, candidate *runner)
{
    if (!call_supports(work, runner) ||
        !(work->is_checking || candidate_is_vouched(runner, work->shape)))
        return false;
    bool suits = suits_stream(work, runner->impl);
    if (suits && state_hold(runner))
        return true;
    /* A hook that allocates or compiles would break a capture. */
    if (!suits || call_stream_kind(work) == STREAM_CAPTURING) {
        work->skipped_an_impl = true;
        return false;
    }
    if (!work->may_block)
        return false;
    run_result result = state_prepare_and_hold(runner);
    if (result.in_prepare)
        work->prepare_status = serve_failure(runner, result, true);
    return !result.in_prepare;
}

kpick_status serve_prepare(call *work, candidate *who)
{
    if (candidate_is_prepared(who) || call_stream_kind(work) == STREAM_CAPTURING)
        return KPICK_OK;
    run_result result = state_prepare_and_hold(who);
    if (result.in_prepare)
        return serve_failure(who, result, true);
    state_let_go(who);
    return KPICK_OK;
}

/* Nothing will tell when the work is over, so its state stays. Only an op that is at its limit of
 * records waits instead. */
static void outlast_work(call *work, candidate *runner)
{
    bool can_wait = call_stream_kind(work) == STREAM_LIVE;
    if (!state_pin(runner, can_wait ? 0 : SIZE_MAX) &&
        kpick_device_wait(work->op->device, work->stream, 0) != KPICK_OK)
        state_pin(runner, SIZE_MAX);
}

static run_result run_untimed(call *work, candidate *runner, bool is_watched)
{
    if (!call_hold(work, runner))
        return (run_result){.code = KPICK_DECLINE};
    route way = route_to(runner, work->shape, is_watched ? runner->record->countdowns : NULL);
    run_result result = {0};
    errno = work->error_number;
    if (work->op->device) {
        device_run run = call_on_device(work, runner->impl, &way.target);
        result = device_run_untimed(&run);
        work->error_number = errno;
        if (work->may_block && result.code != KPICK_DECLINE && state_may_go(runner))
            outlast_work(work, runner);
    } else {
        result.code = kpick_target_run(&way.target, work->args);
        work->error_number = errno;
    }
    state_let_go(runner);
    return result;
}

static bool is_decline(run_result result)
{
    return result.code == KPICK_DECLINE && result.status == KPICK_OK && !result.in_prepare;
}

/* Preferences may be changing under another thread; `tried` still lets none run twice. Without it,
 * this gives the best that is prepared. */
static candidate *next_best(const shape_record *record, const impl_set *tried)
{
    candidate *best = NULL;
    for (candidate *each = record->candidates; each; each = each->next)
        if (!each->failure_code && !each->is_unchecked &&
            (tried ? !impl_set_has(tried, each->impl) : candidate_is_prepared(each)) &&
            (!best || each->preference < best->preference))
            best = each;
    return best;
}

/* An impl that was not chosen by a race has none to leave, and its next call may succeed. A
 * collective one leaves only when the ranks agree. */
static bool has_race_to_leave(const candidate *who)
{
    const shape_record *record = who->record;
    return !record->op->is_collective && who->impl != record->op->forced &&
           !record->op->context->frozen &&
           (atomic_load(&record->candidates)->next || who->impl->family);
}

/* The lock keeps two that fail at once from each leaving the shape to the other. */
static bool leave_race(candidate *runner, const impl_failure *failure, bool hung, bool may_block)
{
    pthread_mutex_t *lock = runner->record->op->lock;
    if (may_block)
        pthread_mutex_lock(lock);
    const candidate *rival = runner->record->candidates;
    while (rival && (rival == runner || rival->failure_code))
        rival = rival->next;
    bool leaves = rival || !failure->spares_last;
    if (leaves)
        runner->failure_code = failure->code;
    if (leaves && may_block) {
        candidate_set_why(runner, failure->reason);
        runner->is_out_for_good |= hung;
    }
    if (may_block)
        pthread_mutex_unlock(lock);
    return leaves;
}

kpick_status serve_failure(candidate *runner, run_result result, bool may_block)
{
    shape_record *record = runner->record;
    impl_failure failure = failure_in(result);
    if (failure.fault == KPICK_FAULT_IMPL && has_race_to_leave(runner) &&
        leave_race(runner, &failure, result.hung, may_block)) {
        atomic_compare_exchange_strong(&record->server, &(candidate *){runner},
                                       next_best(record, NULL));
        record_mark_stale(record);
        if (may_block)
            log_message(&record->op->context->log, KPICK_LOG_WARNING,
                        "%s %s: impl \"%s\" failed with code %d%s%s, and leaves the race",
                        RECORD_LABEL(record), runner->impl->desc.name, failure.code,
                        *failure.reason ? ": " : "", failure.reason);
    }
    return report_failure(record->op, record_shape(record), runner->impl, result, &failure);
}

kpick_status serve_all_declined(const call *work)
{
    /* That failure's message says more. */
    if (work->prepare_status != KPICK_OK)
        return work->prepare_status;
    return error_set(KPICK_ERROR_DECLINED, "%s %s: every impl declined the call%s", work->op->name,
                     shape_text(work->shape, work->op->rank).text,
                     work->skipped_an_impl
                         ? ", or cannot be captured or recorded (tune first, if it needs preparing)"
                         : "");
}

/* No other rank would know to admit the same. */
static candidate *another_point(const call *work, shape_record *record)
{
    if (!work->op->spaces || !work->may_block || work->op->is_collective)
        return NULL;
    pthread_mutex_lock(work->op->lock);
    candidate *admitted;
    points_fill_gap(record, work->shape, &admitted);
    pthread_mutex_unlock(work->op->lock);
    return admitted;
}

kpick_status serve_recover(call *work, candidate *runner, run_result result)
{
    if (result.code == 0 && result.status == KPICK_OK)
        return KPICK_OK;
    shape_record *record = runner->record;
    if (work->op->is_collective && is_decline(result))
        return work->prepare_status != KPICK_OK
                   ? work->prepare_status
                   : error_set(
                         KPICK_ERROR_IMPL_FAILED,
                         "%s %s: impl \"%s\" %s, but no other may stand in for a collective impl",
                         RECORD_LABEL(record), runner->impl->desc.name,
                         work->skipped_an_impl ? "cannot be captured or recorded" : "declined");
    impl_set tried = {0};
    while (is_decline(result)) {
        impl_set_add(&tried, runner->impl);
        /* A bucket's finalists may all refuse one of its shapes. */
        bool was_point = runner->impl->family;
        runner = next_best(record, &tried);
        candidate *admitted =
            !runner || (was_point && !runner->impl->family) ? another_point(work, record) : NULL;
        runner = admitted ? admitted : runner;
        if (!runner)
            return serve_all_declined(work);
        result = run_untimed(work, runner, false);
    }
    return result.code == 0 && result.status == KPICK_OK
               ? KPICK_OK
               : serve_failure(runner, result, work->may_block);
}

kpick_status serve_with(call *work, candidate *runner, bool is_watched)
{
    return serve_recover(work, runner, run_untimed(work, runner, is_watched));
}
