/* Two lengths of one loop, on this machine's clock and stall counter. */
#include <math.h>
#include <stdio.h>

#include "cli/load/loop.h"
#include "cli/stress_test/rig.h"
#include "device/cpu_identity.h"

typedef struct {
    const stress_settings *settings;
    double iterations_per_work;
    uint64_t iterations[2];
} cpu_state;

static kpick_status open_cpu(void *state, const stress_settings *settings,
                             char device[MAX_DEVICE_NAME])
{
    cpu_state *self = state;
    self->settings = settings;
    self->iterations_per_work = settings->work.in_iterations ? 1 : 1 / loop_iteration_ns();
    snprintf(device, MAX_DEVICE_NAME, "%s", cpu_identity());
    return KPICK_OK;
}

static void prepare(void *state, const stress_draw *draw)
{
    cpu_state *self = state;
    double fast = fmax(1, round(draw->work * self->iterations_per_work));
    self->iterations[1 - draw->slow] = (uint64_t)fast;
    self->iterations[draw->slow] = (uint64_t)fmax(fast + 1, round(fast * self->settings->ratio));
}

static void set_clocks(void *state, kpick_context_options *options)
{
    const cpu_state *self = state;
    set_live_clocks(self->settings, options);
}

static int run_impl(void *args, const kpick_launch *launch)
{
    (void)args;
    loop_run(*(const uint64_t *)launch->user);
    return 0;
}

static kpick_status make_op(void *state, kpick_context *context, const char *const names[2],
                            kpick_op **op)
{
    cpu_state *self = state;
    void *const users[] = {&self->iterations[0], &self->iterations[1]};
    return make_host_op(context, names, run_impl, users, op);
}

static kpick_status run_and_wait(void *state, size_t impl)
{
    const cpu_state *self = state;
    loop_run(self->iterations[impl]);
    return KPICK_OK;
}

const stress_rig cpu_rig = {
    .state_size = sizeof(cpu_state),
    .open = open_cpu,
    .prepare = prepare,
    .set_clocks = set_clocks,
    .make_op = make_op,
    .run_and_wait = run_and_wait,
    .now_ns = live_now_ns,
};
