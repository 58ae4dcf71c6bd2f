#include "cli/stress_test/stress.h"

/* One of the three is set. */
typedef struct {
    spin_work kernel;
    uint64_t host_iterations;
    double trace_ns;
} rig_impl;

static const stress_settings *settings;
static const spin_cost *cost;
static kpick_device *gpu;
static double host_iteration_ns;
static trace_player player;
static rig_impl impls[2];

void rig_open(const stress_board *board)
{
    settings = board->settings;
    cost = &board->cost;
    bool times_loop = settings->host_impl || (board->device->is_cpu && !settings->trace_path);
    host_iteration_ns = times_loop && !settings->work.in_iterations ? loop_iteration_ns() : 1;
    if (board->device->is_cpu)
        return;
    must(kpick_device_open(board->device->address, &gpu));
    /* Ahead of the command's own deadline, since kpick's message says more. */
    must(spinner_open(gpu, settings->timeout_ns / 10 * 9));
}

static rig_impl impl_lasting(double length_ns, bool on_host)
{
    if (on_host)
        return (rig_impl){.host_iterations = (uint64_t)ceil(length_ns / host_iteration_ns)};
    return (rig_impl){.kernel =
                          spin_in_launches((length_ns - cost->launch_ns) / cost->iteration_ns)};
}

void rig_prepare(uint64_t run, double work, double start)
{
    rig_impl *slow = &impls[run % 2], *fast = &impls[1 - run % 2];
    double few = fmax(1, round(work / host_iteration_ns));
    double many = fmax(few + 1, round(few * settings->ratio));
    if (settings->trace_path) {
        player = trace_play(&settings->recorded, start);
        fast->trace_ns = work;
        slow->trace_ns = work * settings->ratio;
    } else if (!gpu) {
        fast->host_iterations = (uint64_t)few;
        slow->host_iterations = (uint64_t)many;
    } else if (settings->work.in_iterations) {
        fast->kernel = spin_in_launches(few);
        slow->kernel = spin_in_launches(many);
    } else {
        /* Order changes with every run, and the host's role with every second one. */
        bool host_is_fast = run / 2 % 2 == 0;
        *fast = impl_lasting(cost->launch_ns + work, settings->host_impl && host_is_fast);
        *slow = impl_lasting((cost->launch_ns + work) * settings->ratio,
                             settings->host_impl && !host_is_fast);
    }
}

static int run_impl(void *args, const kpick_launch *launch)
{
    (void)args;
    const rig_impl *impl = launch->user;
    if (impl->kernel.launches)
        return spin_launch(&impl->kernel, launch->stream);
    if (impl->host_iterations)
        loop_run(impl->host_iterations);
    else
        trace_work(&player, impl->trace_ns);
    return 0;
}

uint64_t rig_now_ns(void *unused)
{
    (void)unused;
    return settings->trace_path ? trace_now_ns(&player) : monotonic_ns();
}

kpick_op *rig_make_op(uint64_t run, uint64_t seed, kpick_context **context)
{
    kpick_context_options options = sealed_options();
    options.seed = seed;
    /* A clock of the caller's own comes with no stall evidence, unless it brings some. */
    options.now_ns = settings->trace_path || settings->no_evidence ? rig_now_ns : NULL;
    options.stalled_ns = settings->trace_path && !settings->no_evidence ? trace_stalled_ns : NULL;
    options.clock_user = &player;
    must(kpick_context_create(&options, context));
    kpick_op *op = NULL;
    /* With a host impl, kpick must choose the wall clock unasked. */
    if (gpu)
        op = spinner_make_op(*context, "stress",
                             (kpick_policy){.clock = same(settings->clock, "wall")
                                                         ? KPICK_CLOCK_WALL
                                                         : KPICK_CLOCK_DEFAULT});
    else
        must(kpick_op_create(*context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "stress"},
                             &op));
    for (size_t i = 0; i < 2; i++)
        must(kpick_op_add(
            op, &(kpick_impl_desc){sizeof(kpick_impl_desc), i == run % 2 ? "slow" : "fast",
                                   .run = run_impl, .user = &impls[i],
                                   .arch = impls[i].host_iterations ? KPICK_ARCH_CPU
                                                                    : KPICK_ARCH_DEFAULT}));
    return op;
}

void rig_wait(void)
{
    if (gpu)
        spinner_wait();
}

void rig_run_and_wait(size_t impl)
{
    if (impls[impl].kernel.launches) {
        spin_and_wait(&impls[impl].kernel);
        return;
    }
    run_impl(NULL, &(kpick_launch){.user = &impls[impl]});
    rig_wait();
}

void rig_close(void)
{
    spinner_close();
    kpick_device_close(gpu);
}
