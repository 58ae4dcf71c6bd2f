#include "support/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t read_clock(void *user)
{
    rig *world = user;
    world->clock_reads++;
    world->now_ns += world->read_ns;
    double shown_ns = world->now_ns;
    if (world->tick_ns > 0)
        shown_ns = floor(shown_ns / world->tick_ns) * world->tick_ns;
    return (uint64_t)shown_ns;
}

static uint64_t read_stalls(void *user)
{
    rig *world = user;
    world->clock_reads++;
    return (uint64_t)world->stalled_ns;
}

static void keep_line(kpick_log_level level, const char *message, void *user)
{
    rig *world = user;
    size_t used = strlen(world->log);
    snprintf(world->log + used, sizeof world->log - used, "%s\n", message);
    world->warnings += level == KPICK_LOG_WARNING;
    world->log_lines++;
}

void rig_work(rig *world, double work_ns)
{
    world->now_ns += work_ns;
}

void rig_stall(rig *world, double stall_ns)
{
    world->now_ns += stall_ns;
    world->stalled_ns += stall_ns;
}

static int run_fake(void *args, const kpick_launch *launch)
{
    fake_impl *self = launch->user;
    self->shape = launch->shape;
    self->stream = launch->stream;
    if (self->behave)
        self->behave(self);
    else
        rig_work(self->world, self->cost_ns);
    self->runs++;
    self->world->runs++;
    if (self->code == 0 && args)
        ++*(long *)args;
    return self->code;
}

static bool fake_supports(const int64_t *shape, void *user)
{
    const fake_impl *self = user;
    return (!self->has_limit || shape[0] <= self->limit) &&
           (!self->multiple_of || shape[0] % self->multiple_of == 0);
}

kpick_status rig_try_open(rig *world, rig_options options)
{
    /* Far from zero, so that a clock can step back. */
    world->now_ns = 1e10;
    world->random = options.seed ^ 0x5EED;
    const kpick_context_options context_options = {
        .struct_size = sizeof context_options,
        .cache_path = options.cache_path,
        .seed = options.seed,
        .now_ns = read_clock,
        .stalled_ns = options.no_evidence ? NULL : read_stalls,
        .clock_user = world,
        .log = keep_line,
        .log_user = world,
        .log_level = options.log_level,
        .flags = options.flags,
        .force = options.force,
    };
    const kpick_op_desc desc = {sizeof desc, "op",           options.rank, options.reset,
                                world,       options.device, NULL};
    kpick_status status = kpick_context_create(&context_options, &world->context);
    return status ? status : kpick_op_create(world->context, &desc, &world->op);
}

kpick_status rig_try_add_impl(fake_impl *added, uint32_t flags, kpick_arch arch)
{
    const kpick_impl_desc desc = {
        .struct_size = sizeof desc,
        .name = added->name,
        .run = run_fake,
        .supports = fake_supports,
        .user = added,
        .flags = flags,
        .arch = arch,
    };
    return kpick_op_add(added->world->op, &desc);
}

kpick_status rig_try_add(rig *world, const char *name, double cost_ns, uint32_t flags,
                         kpick_arch arch)
{
    assert_true(world->impl_count < RIG_MAX_IMPLS);
    fake_impl *added = &world->impls[world->impl_count];
    *added = (fake_impl){.world = world, .cost_ns = cost_ns};
    assert_in_range(snprintf(added->name, sizeof added->name, "%s", name), 0,
                    sizeof added->name - 1);
    kpick_status status = rig_try_add_impl(added, flags, arch);
    world->impl_count += status == KPICK_OK;
    return status;
}

rig *rig_open(rig_options options)
{
    rig *world = calloc(1, sizeof *world);
    assert_non_null(world);
    assert_ok(rig_try_open(world, options));
    return world;
}

fake_impl *rig_add(rig *world, const char *name, double cost_ns)
{
    assert_ok(rig_try_add(world, name, cost_ns, 0, 0));
    return &world->impls[world->impl_count - 1];
}

fake_impl *rig_add_default(rig *world, const char *name, double cost_ns)
{
    assert_ok(rig_try_add(world, name, cost_ns, KPICK_IMPL_DEFAULT, 0));
    return &world->impls[world->impl_count - 1];
}

void rig_set_policy(rig *world, kpick_policy policy)
{
    policy.struct_size = sizeof policy;
    assert_ok(kpick_op_set_policy(world->op, &policy));
}

void rig_call(rig *world, long calls)
{
    for (long i = 0; i < calls; i++)
        assert_ok(kpick_call(world->op, NULL, NULL));
}

long rig_decide(rig *world)
{
    long calls = 0;
    for (; kpick_verdict_of(world->op, NULL) == KPICK_UNDECIDED; calls++) {
        assert_true(calls < 5000);
        rig_call(world, 1);
    }
    return calls;
}

kpick_impl_evidence rig_evidence(rig *world, const char *name)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(world->op, NULL, &decision));
    kpick_impl_evidence found = {0};
    for (size_t i = 0; i < decision->impl_count; i++)
        if (strcmp(kpick_decision_impl(decision, i)->name, name) == 0)
            found = *kpick_decision_impl(decision, i);
    kpick_decision_destroy(decision);
    assert_non_null(found.name);
    found.name = found.reason = NULL;
    return found;
}

kpick_decision rig_decision(rig *world)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(world->op, NULL, &decision));
    kpick_decision copy = *decision;
    kpick_decision_destroy(decision);
    copy.op = copy.winner = NULL;
    copy.shape = NULL;
    return copy;
}

void rig_close(rig *world)
{
    kpick_context_destroy(world->context);
    free(world);
}
