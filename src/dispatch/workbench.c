#include "dispatch/workbench.h"

#include <stdlib.h>

#include "dispatch/calibration_list.h"
#include "dispatch/lineup.h"

struct bench_slot {
    batch_size size;
    prepared own;
    bool has_own;
};

workbench workbench_start(call *work)
{
    workbench bench = {.work = work,
                       .trials = batcher_start(&work->op->context->clock, work->args)};
    bench.trials.reset = work->op->reset;
    bench.trials.reset_user = work->op->user;
    bench.trials.blur_ns = calibrated_blur_ns(work->op);
    return bench;
}

static struct bench_slot *slot_for(workbench *bench, const candidate *who)
{
    if (who->impl->index >= bench->slot_count) {
        uint32_t count = bench->work->op->impl_count;
        struct bench_slot *slots = realloc(bench->slots, count * sizeof *slots);
        if (!slots)
            return NULL;
        memset(slots + bench->slot_count, 0, (count - bench->slot_count) * sizeof *slots);
        bench->slots = slots;
        bench->slot_count = count;
    }
    return &bench->slots[who->impl->index];
}

static void reset(const workbench *bench)
{
    const kpick_op *op = bench->work->op;
    if (op->reset)
        op->reset(bench->work->args, bench->work->shape, op->user);
}

/* Without `size` there is just one run. */
static run_result run_on_device(const workbench *bench, const assignment *how,
                                const kpick_target *target, batch_size *size)
{
    trial_label label;
    device_run run = trial_on_device(bench->work, how, target, &label);
    run.blur_ns = bench->trials.blur_ns;
    return how->method.clock == TIMED_BY_EVENTS
               ? device_run_by_events(&run, size ? &size->runs : NULL)
               : device_run_by_wall(&run, bench->trials.clock);
}

static run_result measure(workbench *bench, const assignment *how, const kpick_target *target,
                          batch_size *size)
{
    const kpick_op *op = bench->work->op;
    if (op->device) {
        reset(bench);
        return run_on_device(bench, how, target, op->reset || how->method.flushes ? NULL : size);
    }
    if (how->method.flushes) {
        reset(bench);
        return trial_on_host(bench->work, how, target);
    }
    run_result result = {0};
    result.code = batch_run(&bench->trials, size, target, &result.taken);
    result.measured = result.code == 0;
    return result;
}

static kpick_status wait_for_device(const workbench *bench)
{
    kpick_device *device = bench->work->op->device;
    return device ? device->table->wait(device, bench->work->stream,
                                        device_deadline(bench->work->op->longest_timeout_ns))
                  : KPICK_OK;
}

static run_result check(workbench *bench, const bench_request *request, const kpick_target *target,
                        char *mismatch)
{
    const call *work = bench->work;
    const kpick_op *op = work->op;
    reset(bench);
    run_result result = {.status = wait_for_device(bench)};
    if (result.status == KPICK_OK && !bench->checks)
        result.status = verifier_create(&op->check->rules, work->args, work->shape, &bench->checks);
    if (result.status == KPICK_OK)
        result.status = verifier_poison(bench->checks);
    if (result.status != KPICK_OK)
        return result;

    result = op->device ? run_on_device(bench, &request->how, target, NULL)
                        : trial_on_host(work, &request->how, target);
    if (result.code != 0 || result.status != KPICK_OK)
        return result;
    bool on_host = !op->device || request->how.runner->impl->desc.arch == KPICK_ARCH_CPU;
    result.status =
        request->task == BENCH_RUN_REFERENCE
            ? verifier_keep_expected(bench->checks)
            : verifier_compare(bench->checks, on_host ? KPICK_ARCH_CPU : op->device->info.arch,
                               mismatch);
    return result;
}

bench_reply workbench_run(workbench *bench, const bench_request *request)
{
    const candidate *runner = request->how.runner;
    bench_reply reply = {0};
    struct bench_slot *slot = slot_for(bench, runner);
    if (!slot) {
        reply.result.status = error_no_memory("tuning");
        return reply;
    }
    if (!slot->has_own && !runner->is_prepared) {
        reply.result = prepare_state(runner, &slot->own);
        if (reply.result.in_prepare)
            return reply;
        slot->has_own = true;
        reply.prepare_ns = slot->own.prepare_ns;
    }

    kpick_target target = impl_target(runner->impl, bench->work->shape);
    target.launch.state = slot->has_own ? slot->own.state : runner->direct.target.launch.state;
    bench->ran = true;
    uint64_t mark = lineup_mark_trial();
    reply.result = request->task == BENCH_MEASURE
                       ? measure(bench, &request->how, &target, &slot->size)
                       : check(bench, request, &target, reply.mismatch);
    reply.nested = lineup_trial_was_nested(mark);
    reply.start_again = bench->trials.start_again;
    bench->trials.start_again = false;
    return reply;
}

static void settle_state(candidate *who, prepared own, bool may_be_in_use)
{
    kpick_op *op = who->record->op;
    pthread_mutex_lock(op->lock);
    bool has_lost = record_is_final(who->record)
                        ? who->state != KPICK_STATE_WINNER
                        : who->state == KPICK_STATE_SLOWER || who->state == KPICK_STATE_REJECTED;
    pthread_mutex_unlock(op->lock);
    if (!has_lost || may_be_in_use) {
        prepare_install(who, own);
        return;
    }
    double release_ns = release_state(who, own.state);
    pthread_mutex_lock(op->lock);
    who->release_ns = release_ns;
    pthread_mutex_unlock(op->lock);
}

void workbench_end(workbench *bench, shape_record *record, kpick_status status)
{
    /* A reset would queue behind work that may never end, and a release may wait for it. */
    bool timed_out = status == KPICK_ERROR_TIMEOUT;
    if (bench->ran && !timed_out && status != KPICK_ERROR_DEVICE_LOST)
        reset(bench);
    for (candidate *each = record ? record->candidates : NULL; each; each = each->next)
        if (each->impl->index < bench->slot_count && bench->slots[each->impl->index].has_own)
            settle_state(each, bench->slots[each->impl->index].own, timed_out);
    verifier_destroy(bench->checks);
    free(bench->slots);
}
