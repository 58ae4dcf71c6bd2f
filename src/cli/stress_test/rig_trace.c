/* Two impls that consume a trace's work, on its fake clocks. */
#include <stdio.h>

#include "cli/stress_test/rig.h"

typedef struct {
    const stress_settings *settings;
    trace_player player;
    double costs_ns[2];
} trace_state;

static kpick_status open_trace(void *state, const stress_settings *settings,
                               char device[MAX_DEVICE_NAME])
{
    trace_state *self = state;
    self->settings = settings;
    snprintf(device, MAX_DEVICE_NAME, "a replayed trace of %zu rows", settings->recorded.count);
    return KPICK_OK;
}

static void prepare(void *state, const stress_draw *draw)
{
    trace_state *self = state;
    self->player = trace_play(&self->settings->recorded, draw->start);
    self->costs_ns[1 - draw->slow] = draw->work;
    self->costs_ns[draw->slow] = draw->work * self->settings->ratio;
}

static void set_clocks(void *state, kpick_context_options *options)
{
    trace_state *self = state;
    options->now_ns = trace_now_ns;
    options->stalled_ns = self->settings->no_evidence ? NULL : trace_stalled_ns;
    options->clock_user = &self->player;
}

static int run_impl(void *args, const kpick_launch *launch)
{
    trace_state *self = args;
    trace_work(&self->player, *(const double *)launch->user);
    return 0;
}

static kpick_status make_op(void *state, kpick_context *context, const char *const names[2],
                            kpick_op **op)
{
    trace_state *self = state;
    void *const users[] = {&self->costs_ns[0], &self->costs_ns[1]};
    return make_host_op(context, names, run_impl, users, op);
}

static kpick_status run_and_wait(void *state, size_t impl)
{
    trace_state *self = state;
    trace_work(&self->player, self->costs_ns[impl]);
    return KPICK_OK;
}

static uint64_t now_ns(void *state)
{
    trace_state *self = state;
    return trace_now_ns(&self->player);
}

const stress_rig trace_rig = {
    .state_size = sizeof(trace_state),
    .open = open_trace,
    .prepare = prepare,
    .set_clocks = set_clocks,
    .make_op = make_op,
    .run_and_wait = run_and_wait,
    .now_ns = now_ns,
};
