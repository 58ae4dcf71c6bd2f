/* Two lengths of the spin kernel on a device, or one of them against a loop on the host. */
#include <math.h>
#include <stdio.h>

#include "cli/load/loop.h"
#include "cli/stress_test/rig.h"

/* Enough for trials to overlap later calls, as they do in a program. */
enum { MAX_CALLS_IN_FLIGHT = 4 };

typedef struct {
    spin_work kernel;
    uint64_t host_iterations; /* not 0: it runs on the host */
} gpu_impl;

typedef struct {
    const stress_settings *settings;
    kpick_device *device;
    spinner spin;
    double host_iteration_ns;
    gpu_impl impls[2];
    unsigned calls_in_flight;
} gpu_state;

static kpick_status open_gpu(void *state, const stress_settings *settings,
                             char device[MAX_DEVICE_NAME])
{
    gpu_state *self = state;
    self->settings = settings;
    self->host_iteration_ns = settings->host_impl ? loop_iteration_ns() : 0;
    kpick_status status = kpick_device_open(settings->address, &self->device);
    if (status != KPICK_OK)
        return status;
    snprintf(device, MAX_DEVICE_NAME, "%s", kpick_device_describe(self->device)->identity);
    /* Ahead of the command's own deadline, since kpick's message says more. */
    return spinner_open(&self->spin, self->device, settings->timeout_ns / 10 * 9);
}

static void close_gpu(void *state)
{
    gpu_state *self = state;
    spinner_close(&self->spin);
    kpick_device_close(self->device);
}

static gpu_impl impl_lasting(const gpu_state *self, double length_ns, bool on_host)
{
    const spin_cost *cost = &self->settings->cost;
    if (on_host)
        return (gpu_impl){.host_iterations = (uint64_t)ceil(length_ns / self->host_iteration_ns)};
    double iterations = (length_ns - cost->launch_ns) / cost->iteration_ns;
    return (gpu_impl){.kernel = spin_in_launches(&self->spin, iterations)};
}

static void prepare(void *state, const stress_draw *draw)
{
    gpu_state *self = state;
    const stress_settings *settings = self->settings;
    gpu_impl *fast = &self->impls[1 - draw->slow], *slow = &self->impls[draw->slow];
    if (settings->work.in_iterations) {
        fast->kernel = spin_in_launches(&self->spin, draw->work);
        slow->kernel =
            spin_in_launches(&self->spin, fmax(draw->work + 1, draw->work * settings->ratio));
        return;
    }
    /* Order changes with every run, and the host's role with every second one. */
    bool host_is_fast = draw->number / 2 % 2 == 0;
    double fast_ns = settings->cost.launch_ns + draw->work;
    *fast = impl_lasting(self, fast_ns, settings->host_impl && host_is_fast);
    *slow = impl_lasting(self, fast_ns * settings->ratio, settings->host_impl && !host_is_fast);
}

static void set_clocks(void *state, kpick_context_options *options)
{
    const gpu_state *self = state;
    set_live_clocks(self->settings, options);
}

static int run_impl(void *args, const kpick_launch *launch)
{
    (void)args;
    const gpu_impl *impl = launch->user;
    if (!impl->host_iterations)
        return spin_launch(&impl->kernel, launch->stream);
    loop_run(impl->host_iterations);
    return 0;
}

static kpick_status make_op(void *state, kpick_context *context, const char *const names[2],
                            kpick_op **op)
{
    gpu_state *self = state;
    /* With a host impl, kpick must choose the wall clock unasked. */
    const kpick_policy policy = {.clock = self->settings->clock == STRESS_CLOCK_WALL
                                              ? KPICK_CLOCK_WALL
                                              : KPICK_CLOCK_DEFAULT};
    kpick_status status = spinner_make_op(&self->spin, context, "stress", &policy, op);
    for (size_t i = 0; status == KPICK_OK && i < 2; i++) {
        const kpick_impl_desc impl = {
            .struct_size = sizeof impl,
            .name = names[i],
            .run = run_impl,
            .user = &self->impls[i],
            .arch = self->impls[i].host_iterations ? KPICK_ARCH_CPU : KPICK_ARCH_DEFAULT,
        };
        status = kpick_op_add(*op, &impl);
    }
    return status;
}

static kpick_status after_call(void *state, bool is_last)
{
    gpu_state *self = state;
    if (++self->calls_in_flight < MAX_CALLS_IN_FLIGHT && !is_last)
        return KPICK_OK;
    self->calls_in_flight = 0;
    return kpick_device_wait(self->device, NULL, self->spin.timeout_ns);
}

static kpick_status run_and_wait(void *state, size_t impl)
{
    gpu_state *self = state;
    if (!self->impls[impl].host_iterations)
        return spin_and_wait(&self->impls[impl].kernel);
    loop_run(self->impls[impl].host_iterations);
    return kpick_device_wait(self->device, NULL, self->spin.timeout_ns);
}

const stress_rig gpu_rig = {
    .state_size = sizeof(gpu_state),
    .open = open_gpu,
    .close = close_gpu,
    .prepare = prepare,
    .set_clocks = set_clocks,
    .make_op = make_op,
    .after_call = after_call,
    .run_and_wait = run_and_wait,
    .now_ns = live_now_ns,
};
