#include "measure/device_run.h"

#include <math.h>

#include "support/error.h"
#include "support/text.h"

/* A driver that will not time or flush spoils the sample, but the call's work goes on. */
static void note_aid(run_result *result, kpick_status status)
{
    result->measured &= status == KPICK_OK;
    if (status != KPICK_OK && status != KPICK_ERROR_DRIVER && status != KPICK_ERROR_NO_MEMORY)
        result->status = status;
}

static bool open_pass(const device_run *run, device_pass *pass, run_result *result)
{
    const device_table *table = run->device->table;
    *pass = (device_pass){.stream = run->stream};
    if (table->open_pass && !run->on_host)
        result->status = table->open_pass(run->device, run->stream,
                                          device_deadline(run->earlier_work_timeout_ns), pass);
    return result->status == KPICK_OK;
}

static void close_pass(const device_run *run, device_pass *pass, run_result *result)
{
    const device_table *table = run->device->table;
    bool keep = result->code == 0 && result->status == KPICK_OK;
    if (table->close_pass && !run->on_host) {
        kpick_status status = table->close_pass(run->device, pass, keep);
        result->status = result->status != KPICK_OK ? result->status : status;
    }
    /* After a sticky error every launch fails, and the impl that happened to see it is healthy. */
    if (result->code != 0 && result->code != KPICK_DECLINE && result->status == KPICK_OK) {
        result->status = table->check(run->device, run->stream);
        result->excused =
            result->status == KPICK_OK && table->kind(run->device, run->stream) == STREAM_CAPTURING;
    }
    result->measured &= result->code == 0 && result->status == KPICK_OK;
}

static void launch(const device_run *run, const device_pass *pass, uint32_t runs,
                   run_result *result)
{
    const device_table *table = run->device->table;
    kpick_launch launch = run->target->launch;
    launch.stream = pass->stream;
    result->code = run->target->run(run->args, &launch);
    for (uint32_t i = 1; i < runs && result->code == 0; i++) {
        if (table->separate_runs)
            table->separate_runs(run->device, pass);
        result->code = run->target->run(run->args, &launch);
    }
}

/* Whether the device has got to the start of an interval that has only now been queued whole. */
static bool has_begun(const device_run *run, device_timer *timer)
{
    timer_state state = TIMER_QUEUED;
    double elapsed_ns;
    return run->device->table->timer_poll(run->device, timer, &state, &elapsed_ns) == KPICK_OK &&
           state != TIMER_QUEUED;
}

/* `timer` may be NULL. */
static run_result run_in_pass(const device_run *run, device_timer *timer, bool may_be_dry)
{
    kpick_device *device = run->device;
    const device_table *table = device->table;
    run_result result = {0};
    device_pass pass;
    if (!open_pass(run, &pass, &result))
        return result;

    result.measured = true;
    uint32_t runs = run->runs ? run->runs : 1;
    bool can_fill = timer && table->fill;
    /* The filler may have emptied the caches, so a batch has an untimed run at its head. */
    bool leads = can_fill && runs > 1;
    filler ahead = {0};
    if (can_fill && may_be_dry)
        ahead = filler_queue(device, &pass, run->clock, (runs + leads) * filler_run_ns(run->need),
                             run->delay_ns);
    uint64_t start_ns = can_fill ? host_clock_now(run->clock) : 0;
    if (leads)
        launch(run, &pass, 1, &result);
    if (timer && run->flush_l2)
        note_aid(&result, table->flush_l2(device, &pass));
    bool marks = run->label && !(run->on_host && table->open_pass);
    if (marks)
        table->range_push(device, &pass, run->label);
    if (timer && result.measured)
        note_aid(&result, table->timer_start(device, &pass, timer));
    if (result.status == KPICK_OK && result.code == 0)
        launch(run, &pass, runs, &result);
    if (timer && result.measured)
        note_aid(&result, table->timer_stop(device, &pass, timer));
    if (marks)
        table->range_pop(device, &pass);
    close_pass(run, &pass, &result);

    if (can_fill && result.measured && (ahead.is_queued || !may_be_dry)) {
        bool is_late = has_begun(run, timer);
        double host_ns = (double)(int64_t)(host_clock_now(run->clock) - start_ns);
        if (filler_learn(run->need, ahead, is_late, host_ns / (runs + leads)))
            result.late_ns = host_ns;
        result.outran_filler = is_late && ahead.is_short;
    }
    return result;
}

run_result device_run_untimed(const device_run *run)
{
    return run_in_pass(run, NULL, false);
}

run_result device_run_with_timer(const device_run *run, device_timer *timer)
{
    return run_in_pass(run, timer, filler_is_wanted(run->need));
}

static kpick_status wait_for_earlier_work(const device_run *run)
{
    kpick_status status = run->device->table->wait(run->device, run->stream,
                                                   device_deadline(run->earlier_work_timeout_ns));
    if (status == KPICK_ERROR_TIMEOUT)
        error_record("earlier work on the stream has not finished after %s",
                     duration_text((double)run->earlier_work_timeout_ns).text);
    return status;
}

static void wait_for_own_work(const device_run *run, run_result *result)
{
    if (result->code != 0 || result->status != KPICK_OK)
        return;
    result->status =
        run->device->table->wait(run->device, run->stream, device_deadline(run->timeout_ns));
    result->hung = result->status == KPICK_ERROR_TIMEOUT;
    result->measured &= result->status == KPICK_OK;
}

static run_result flush_apart(const device_run *run)
{
    device_run on_device = *run;
    on_device.on_host = false;
    run_result result = {0};
    device_pass pass;
    if (open_pass(&on_device, &pass, &result)) {
        result.measured = true;
        note_aid(&result, run->device->table->flush_l2(run->device, &pass));
        close_pass(&on_device, &pass, &result);
    }
    return result;
}

run_result device_run_by_wall(const device_run *run)
{
    run_result before = run->flush_l2 ? flush_apart(run) : (run_result){.measured = true};
    if (before.status == KPICK_OK)
        before.status = wait_for_earlier_work(run);
    if (before.status != KPICK_OK)
        return (run_result){.status = before.status};

    /* The device works on while this thread is stalled, so no stall can be taken off. */
    excuses excused = excuses_begin(run->clock);
    uint64_t start_ns = host_clock_now(run->clock);
    run_result result = device_run_untimed(run);
    wait_for_own_work(run, &result);
    double elapsed_ns = (double)(int64_t)(host_clock_now(run->clock) - start_ns);
    result.taken = excuses_end(excused, (sample){.elapsed_ns = elapsed_ns, .runs = 1});
    result.measured &= before.measured;
    return result;
}

sample device_sample(double elapsed_ns, uint32_t runs)
{
    return (sample){
        .elapsed_ns = elapsed_ns / runs,
        .runs = runs,
        .quality = elapsed_ns > 0 ? SAMPLE_UNCHECKED : SAMPLE_IMPOSSIBLE,
    };
}

static run_result run_and_read_timer(const device_run *run)
{
    kpick_device *device = run->device;
    run_result result = {.status = wait_for_earlier_work(run)};
    if (result.status != KPICK_OK)
        return result;
    device_timer *timer = device->table->timer_acquire(device);
    if (!timer)
        return (run_result){.status =
                                error_set(KPICK_ERROR_DRIVER, "the device has no events to spare")};

    result = run_in_pass(run, timer, true);
    wait_for_own_work(run, &result);
    if (result.measured) {
        timer_state state = TIMER_QUEUED;
        double elapsed_ns = 0;
        note_aid(&result, device->table->timer_poll(device, timer, &state, &elapsed_ns));
        result.measured &= state == TIMER_DONE;
        result.taken = device_sample(elapsed_ns, run->runs);
    }
    device->table->timer_release(device, timer);
    return result;
}

run_result device_run_by_events(const device_run *run, uint32_t *runs)
{
    /* An event's own cost and jitter are microseconds, however fine its steps. */
    enum { STEPS_IN_BATCH = 100, LEAST_BATCH_NS = 100000, MOST_RETRIES = 3 };
    device_run batch = *run;
    batch.runs = runs && *runs ? *runs : 1;
    double needed_ns = fmax(
        LEAST_BATCH_NS, STEPS_IN_BATCH * fmax(run->device->info.event_resolution_ns, run->blur_ns));
    run_result smaller = {0};
    for (int retries = 0;;) {
        run_result result = run_and_read_timer(&batch);
        if (!runs || !result.measured)
            return result;
        /* Such a batch measures only the rate of launches. */
        if (result.outran_filler && batch.runs > 1) {
            *runs = batch.runs /= 2;
            if (smaller.measured)
                return smaller;
        } else if (result.taken.elapsed_ns * batch.runs < 0.75 * needed_ns &&
                   batch.runs < DEVICE_MAX_BATCH) {
            smaller = result;
            *runs = batch.runs *= 2;
        } else if (result.late_ns == 0 || batch.runs == 1 || ++retries > MOST_RETRIES) {
            return result;
        }
    }
}
