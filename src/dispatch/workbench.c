#include "dispatch/workbench.h"

#include <stdlib.h>

#include "dispatch/calibration_list.h"
#include "dispatch/states.h"
#include "measure/warm_up.h"
#include "support/random.h"

workbench workbench_start(call *work)
{
    workbench bench = {.work = work,
                       .trials = batcher_start(&work->op->context->clock, work->args)};
    bench.trials.reset = work->op->reset;
    bench.trials.reset_user = work->op->user;
    bench.trials.blur_ns = calibrated_blur_ns(work->op);
    return bench;
}

static batch_size *size_for(workbench *bench, const candidate *who)
{
    if (who->impl->index >= bench->size_count) {
        uint32_t count = who->impl->index + 16;
        batch_size *sizes = realloc(bench->sizes, count * sizeof *sizes);
        if (!sizes)
            return NULL;
        memset(sizes + bench->size_count, 0, (count - bench->size_count) * sizeof *sizes);
        bench->sizes = sizes;
        bench->size_count = count;
    }
    return &bench->sizes[who->impl->index];
}

static void reset(const workbench *bench)
{
    const kpick_op *op = bench->work->op;
    if (op->reset)
        op->reset(bench->work->args, bench->work->shape, op->user);
}

/* Without `size` there is just one run. */
static run_result run_on_device(workbench *bench, const assignment *how, const kpick_target *target,
                                batch_size *size)
{
    trial_label label;
    device_run run = trial_on_device(bench->work, how, target, &label);
    run.blur_ns = bench->trials.blur_ns;
    /* Each wait puts the trials in step with another process's time slices, whose ends would then
     * fall in one impl's samples every time. */
    const double most_delay_ns = 300000;
    run.delay_ns = most_delay_ns * random_unit(&bench->trials.random);
    return how->method.clock == TIMED_BY_EVENTS
               ? device_run_by_events(&run, size ? &size->runs : NULL)
               : device_run_by_wall(&run);
}

static run_result measure_on_device(workbench *bench, const assignment *how,
                                    const kpick_target *target, batch_size *size)
{
    reset(bench);
    const kpick_op *op = bench->work->op;
    if (!op->reset && !how->method.flushes)
        return run_on_device(bench, how, target, size);

    /* No batch is possible, but the steps of intervals timed apart average out. */
    enum { STEPS_IN_SAMPLE = 100 };
    run_result result = run_on_device(bench, how, target, NULL);
    if (how->method.clock != TIMED_BY_EVENTS || how->is_counted || how->purpose != FOR_RACE)
        return result;
    double total_ns = result.taken.elapsed_ns;
    uint32_t runs = 1;
    for (; result.measured && runs < WORKBENCH_MOST_INTERVALS &&
           total_ns < STEPS_IN_SAMPLE * op->device->info.event_resolution_ns;
         runs++) {
        reset(bench);
        result = run_on_device(bench, how, target, NULL);
        total_ns += result.taken.elapsed_ns;
    }
    result.taken = device_sample(total_ns, runs);
    return result;
}

/* Keeps the impl running until the device's clocks have risen, and then runs the trial. */
static run_result warm_device(workbench *bench, const assignment *how, const kpick_target *target,
                              batch_size *size)
{
    warm_up progress = warm_up_start(how->budget_ns);
    uint64_t start_ns = host_clock_now(bench->trials.clock);
    double measured_ns = 0;
    assignment no_trial = *how;
    no_trial.purpose = FOR_NOBODY;
    for (bool is_over = false; !is_over;) {
        run_result result = measure_on_device(bench, &no_trial, target, size);
        if (!result.measured)
            return result;
        /* The application's clock may stand still. */
        measured_ns += result.taken.elapsed_ns * result.taken.runs;
        double passed_ns = (double)(int64_t)(host_clock_now(bench->trials.clock) - start_ns);
        is_over = !(result.taken.elapsed_ns > 0) ||
                  warm_up_is_over(&progress, result.taken.elapsed_ns, fmax(passed_ns, measured_ns));
    }
    return measure_on_device(bench, how, target, size);
}

/* An impl's first run stays apart, since it may compile. */
static run_result measure_when_warm(workbench *bench, const assignment *how,
                                    const kpick_target *target, batch_size *size)
{
    const uint64_t cooling_ns = 100000000;
    kpick_device *device = bench->work->op->device;
    uint64_t warm_at_ns = device->warm_at_ns;
    bool is_warm = warm_at_ns && host_clock_now(bench->trials.clock) - warm_at_ns < cooling_ns;
    bool may_warm = size->intervals++ > 0 && !how->is_counted && !device->info.is_software &&
                    how->runner->impl->desc.arch != KPICK_ARCH_CPU;
    run_result result = !is_warm && may_warm ? warm_device(bench, how, target, size)
                                             : measure_on_device(bench, how, target, size);
    if (is_warm || may_warm)
        device->warm_at_ns = host_clock_now(bench->trials.clock);
    return result;
}

static run_result measure(workbench *bench, const assignment *how, const kpick_target *target,
                          batch_size *size)
{
    const kpick_op *op = bench->work->op;
    if (op->device)
        return measure_when_warm(bench, how, target, size);
    /* Ranks could not agree on a batch. */
    if (how->method.flushes || op->is_collective) {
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

static kpick_status find_outputs(workbench *bench)
{
    const call *work = bench->work;
    reset(bench);
    kpick_status status = wait_for_device(bench);
    return status || bench->checks
               ? status
               : verifier_create(&work->op->check->rules, work->args, work->shape, &bench->checks);
}

kpick_status workbench_expect(workbench *bench, const workbench *trusted)
{
    kpick_status status = find_outputs(bench);
    return status ? status : verifier_take_expected(bench->checks, trusted->checks);
}

static run_result check(workbench *bench, const bench_request *request, const kpick_target *target,
                        char *mismatch)
{
    const call *work = bench->work;
    const kpick_op *op = work->op;
    run_result result = {.status = find_outputs(bench)};
    if (result.status == KPICK_OK)
        result.status = verifier_restore(bench->checks, CONTENTS_POISON);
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
    candidate *runner = request->how.runner;
    batch_size *size = size_for(bench, runner);
    if (!size)
        return (bench_reply){.outcome.result.status = error_no_memory("tuning")};
    bench_reply reply = {0};
    trial_outcome *outcome = &reply.outcome;
    if (!state_hold(runner)) {
        outcome->result = state_prepare_and_hold(runner);
        if (outcome->result.in_prepare)
            return reply;
        outcome->prepare_ns = state_prepare_ns(runner);
    }

    if (request->task == BENCH_PREPARE) {
        *size = (batch_size){0};
        state_let_go(runner);
        return reply;
    }

    kpick_target target = impl_target(runner->impl, bench->work->shape, runner->prepared);
    bench->ran = true;
    uint64_t mark = trial_mark();
    outcome->result = request->task == BENCH_MEASURE
                          ? measure(bench, &request->how, &target, size)
                          : check(bench, request, &target, reply.mismatch);
    outcome->nested = trial_was_nested(mark);
    reply.start_again = bench->trials.start_again;
    bench->trials.start_again = false;
    if (outcome->result.status == KPICK_ERROR_TIMEOUT)
        state_pin(runner, SIZE_MAX);
    state_let_go(runner);
    return reply;
}

void workbench_end(workbench *bench, kpick_status status)
{
    /* A reset would queue behind work that may never end. */
    if (bench->ran && status != KPICK_ERROR_TIMEOUT && status != KPICK_ERROR_DEVICE_LOST)
        reset(bench);
    verifier_destroy(bench->checks);
    free(bench->sizes);
}
