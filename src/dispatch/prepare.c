#include "dispatch/prepare.h"

#include "dispatch/serve.h"

static uint64_t now_if_timed(const kpick_op *op)
{
    return op->context->frozen || op->forced ? 0 : host_clock_now(&op->context->clock);
}

static double since(const kpick_op *op, uint64_t start_ns)
{
    uint64_t now_ns = now_if_timed(op);
    return now_ns > start_ns ? (double)(now_ns - start_ns) : 0;
}

run_result prepare_state(const candidate *who, prepared *out)
{
    const kpick_impl_desc *desc = &who->impl->desc;
    uint64_t start_ns = now_if_timed(who->record->op);
    out->state = NULL;
    int code = desc->prepare(record_shape(who->record), desc->user, &out->state);
    out->prepare_ns = since(who->record->op, start_ns);
    run_result result = {.code = code, .in_prepare = code != 0};
    kpick_device *device = who->record->op->device;
    if (code != 0 && device)
        result.status = device->table->check(device, device->stream);
    return result;
}

double release_state(const candidate *who, void *state)
{
    const kpick_impl_desc *desc = &who->impl->desc;
    if (!desc->release)
        return 0;
    uint64_t start_ns = now_if_timed(who->record->op);
    desc->release(state, desc->user);
    return since(who->record->op, start_ns);
}

void prepare_install(candidate *who, prepared made)
{
    pthread_mutex_lock(who->record->op->lock);
    bool is_first = !who->is_prepared;
    if (is_first) {
        who->direct.target.launch.state = made.state;
        who->prepare_ns = made.prepare_ns;
        who->is_prepared = true;
        record_publish(who->record);
    }
    pthread_mutex_unlock(who->record->op->lock);
    if (!is_first)
        release_state(who, made.state);
}

kpick_status prepare_candidate(candidate *who)
{
    if (who->is_prepared)
        return KPICK_OK;
    prepared made;
    run_result result = prepare_state(who, &made);
    if (result.in_prepare)
        return serve_failure(who, result, true);
    prepare_install(who, made);
    return KPICK_OK;
}

void prepare_on_own_device(candidate *who)
{
    call work = {.op = who->record->op};
    if (call_enter(&work) != KPICK_OK)
        return;
    if (call_stream_kind(&work) != STREAM_CAPTURING)
        prepare_candidate(who);
    call_leave(&work);
}

void release_candidate(const candidate *who)
{
    const kpick_impl_desc *desc = &who->impl->desc;
    if (!desc->prepare || !desc->release || !who->is_prepared)
        return;
    call work = {.op = who->record->op};
    bool entered = call_enter(&work) == KPICK_OK;
    desc->release(who->direct.target.launch.state, desc->user);
    if (entered)
        call_leave(&work);
}
