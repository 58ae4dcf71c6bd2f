#include "fake_device.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/error.h"

struct device_timer {
    double start_ns, stop_ns;
};

static fake_device *entered(kpick_device *base)
{
    fake_device *device = (fake_device *)base;
    assert_true(device->depth > 0);
    return device;
}

static double queue_end_ns(const fake_device *device)
{
    return fmax(device->busy_until_ns, device->world->now_ns);
}

static kpick_status enter(kpick_device *base, uintptr_t *saved)
{
    *saved = (uintptr_t)((fake_device *)base)->depth++;
    return KPICK_OK;
}

static void leave(kpick_device *base, uintptr_t saved)
{
    assert_int_equal(--entered(base)->depth, saved);
}

static stream_kind kind(kpick_device *base, void *stream)
{
    (void)stream;
    return entered(base)->kind;
}

static kpick_status check(kpick_device *base, void *stream)
{
    (void)stream;
    return entered(base)->broken ? device_lose(base, "an illegal address") : KPICK_OK;
}

static device_timer *timer_acquire(kpick_device *base)
{
    fake_device *device = entered(base);
    if (device->timers_held == device->timers_left)
        return NULL;
    device->timers_held++;
    return calloc(1, sizeof(device_timer));
}

static kpick_status timer_start(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    fake_device *device = entered(base);
    assert_int_not_equal(device->kind, STREAM_CAPTURING);
    device->timers_started++;
    timer->start_ns = queue_end_ns(device);
    return check(base, pass->stream);
}

static kpick_status timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    timer->stop_ns = queue_end_ns(entered(base));
    return check(base, pass->stream);
}

static kpick_status timer_poll(kpick_device *base, device_timer *timer, timer_state *state,
                               double *elapsed_ns)
{
    fake_device *device = entered(base);
    assert_int_not_equal(device->kind, STREAM_CAPTURING);
    device->polls++;
    double now_ns = device->world->now_ns, step_ns = base->info.event_resolution_ns;
    *state = now_ns >= timer->stop_ns    ? TIMER_DONE
             : now_ns >= timer->start_ns ? TIMER_RUNNING
                                         : TIMER_QUEUED;
    double steps = floor(timer->stop_ns / step_ns) - floor(timer->start_ns / step_ns);
    *elapsed_ns = device->reads_zero ? 0 : steps * step_ns;
    return check(base, NULL);
}

static void timer_release(kpick_device *base, device_timer *timer)
{
    entered(base)->timers_held--;
    free(timer);
}

void fake_device_drain(fake_device *device)
{
    device->world->now_ns = queue_end_ns(device);
}

static kpick_status wait_for(kpick_device *base, void *stream, uint64_t deadline_ns)
{
    (void)deadline_ns;
    fake_device *device = entered(base);
    assert_int_equal(device->kind, STREAM_LIVE);
    device->waits++;
    if (isinf(device->busy_until_ns))
        return error_set(KPICK_ERROR_TIMEOUT, "the stream is still busy");
    fake_device_drain(device);
    return check(base, stream);
}

static kpick_status flush_l2(kpick_device *base, const device_pass *pass)
{
    (void)pass;
    fake_device *device = entered(base);
    device->flushes++;
    device->busy_until_ns = queue_end_ns(device) + 7e6;
    return KPICK_OK;
}

static void range_push(kpick_device *base, const device_pass *pass, const char *label)
{
    (void)pass;
    fake_device *device = entered(base);
    snprintf(device->label, sizeof device->label, "%s", label);
    device->depth++;
}

static void range_pop(kpick_device *base, const device_pass *pass)
{
    (void)pass;
    entered(base)->depth--;
    entered(base)->ranges++;
}

static void destroy(kpick_device *base)
{
    ((fake_device *)base)->destroyed++;
}

rig *fake_device_open(fake_device *device, rig_options options, double event_resolution_ns)
{
    static const device_table table = {
        .enter = enter,
        .leave = leave,
        .kind = kind,
        .timer_acquire = timer_acquire,
        .timer_start = timer_start,
        .timer_stop = timer_stop,
        .timer_poll = timer_poll,
        .timer_release = timer_release,
        .wait = wait_for,
        .check = check,
        .flush_l2 = flush_l2,
        .range_push = range_push,
        .range_pop = range_pop,
        .destroy = destroy,
    };
    *device = (fake_device){.timers_left = DEVICE_MAX_TIMERS};
    kpick_device_info info = {KPICK_ARCH_CUDA, 0, "fake", "fake 1.0", event_resolution_ns, false};
    device_init(&device->base, &table, &info, device);
    options.device = &device->base;
    device->world = rig_open(options);
    device->world->scenario = device;
    kpick_device_close(&device->base);
    return device->world;
}

void fake_device_launch(fake_impl *self)
{
    fake_device *device = entered(self->world->scenario);
    device->last_stream = self->stream;
    if (device->broken)
        self->code = 700;
    if (self->code == 0 && device->kind != STREAM_CAPTURING)
        device->busy_until_ns = queue_end_ns(device) + self->cost_ns;
    rig_work(self->world, device->launch_ns);
}

fake_impl *fake_device_add(rig *world, const char *name, double cost_ns, uint32_t flags)
{
    assert_ok(rig_try_add(world, name, cost_ns, flags, KPICK_ARCH_DEFAULT));
    fake_impl *added = &world->impls[world->impl_count - 1];
    added->behave = fake_device_launch;
    return added;
}

void fake_device_close(fake_device *device)
{
    assert_int_equal(device->destroyed, 0);
    rig_close(device->world);
    assert_int_equal(device->destroyed, 1);
    assert_int_equal(device->timers_held, 0);
    assert_int_equal(device->depth, 0);
}
