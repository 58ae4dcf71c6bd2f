#include "vulkan/fixture.h"

#include <math.h>

fixture_state fixture;

int fixture_set_up(void **state)
{
    (void)state;
    shim_reset();
    fixture = (fixture_state){.slow = {.ticks = SLOW_TICKS}, .fast = {.ticks = FAST_TICKS}};
    if (app.device)
        *app.runs = 0;
    return 0;
}

void close_all(void)
{
    kpick_context_destroy(fixture.context);
    kpick_device_close(fixture.device);
    fixture.context = NULL;
    fixture.device = NULL;
}

int fixture_tear_down(void **state)
{
    (void)state;
    if (!app.device)
        return 0;
    app_finish();
    close_all();
    size_t left_behind = shim_sweep();
    int complaints = atomic_exchange(&app.complaints, 0);
    assert_int_equal(left_behind, 0);
    assert_int_equal(complaints, 0);
    assert_int_equal(shim.blocking_reads, 0);
    return 0;
}

void need_vulkan(void)
{
    if (app.device)
        return;
    print_message("needs lavapipe and the validation layer\n");
    skip();
}

kpick_vulkan_handles shimmed_handles(void)
{
    need_vulkan();
    kpick_vulkan_handles handles = app_handles();
    handles.get_instance_proc_addr = (kpick_function)shim_proc_addr;
    return handles;
}

static uint64_t scripted_now(void *user)
{
    (void)user;
    return shim_ticks;
}

void adopt_handles(kpick_vulkan_handles handles)
{
    kpick_context_options options = {.struct_size = sizeof options,
                                     .seed = 1,
                                     .now_ns = scripted_now,
                                     .log_level = KPICK_LOG_OFF};
    assert_ok(kpick_context_create(&options, &fixture.context));
    assert_ok(kpick_vulkan_adopt(&handles, &fixture.device));
    fixture.op = make_op("count", 0);
}

void adopt(void)
{
    adopt_handles(shimmed_handles());
}

int run_kernel(void *args, const kpick_launch *launch)
{
    (void)args;
    kernel *self = launch->user;
    self->runs++;
    shim_ticks += self->ticks;
    if (self->hangs)
        shim.next_batch_hangs = true;
    app_dispatch(launch->stream, self->iterations);
    return self->code;
}

kpick_op *make_op(const char *name, size_t rank)
{
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, name, rank, .device = fixture.device};
    assert_ok(kpick_op_create(fixture.context, &desc, &op));
    kpick_impl_desc slow = {sizeof slow, "slow", .run = run_kernel, .user = &fixture.slow};
    kpick_impl_desc fast = {sizeof fast, "fast", .run = run_kernel, .user = &fixture.fast};
    assert_ok(kpick_op_add(op, &slow));
    assert_ok(kpick_op_add(op, &fast));
    return op;
}

void set_policy(kpick_policy policy)
{
    policy.struct_size = sizeof policy;
    assert_ok(kpick_op_set_policy(fixture.op, &policy));
}

uint32_t call_until_decided(kpick_op *op)
{
    uint32_t calls = 0;
    for (; !kpick_winner(op, NULL); calls++) {
        assert_in_range(calls, 0, MAX_CALLS);
        assert_ok(kpick_call(op, NULL, NULL));
        assert_int_equal(vkQueueWaitIdle(app.queue), VK_SUCCESS);
    }
    return calls;
}

kpick_impl_evidence evidence_of(kpick_op *op, const int64_t *shape, const char *impl)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, shape, &decision));
    kpick_impl_evidence found = {0};
    for (size_t i = 0; i < decision->impl_count; i++)
        if (strcmp(kpick_decision_impl(decision, i)->name, impl) == 0)
            found = *kpick_decision_impl(decision, i);
    kpick_decision_destroy(decision);
    assert_non_null(found.name);
    found.name = found.reason = NULL;
    return found;
}

static void assert_estimate(kpick_op *op, const int64_t *shape, const char *impl, double wanted_ns)
{
    double estimate_ns = evidence_of(op, shape, impl).estimate_ns;
    if (fabs(estimate_ns / wanted_ns - 1) > 1e-3)
        fail_msg("%s is estimated at %g ns, not %g", impl, estimate_ns, wanted_ns);
}

void assert_fast_won(kpick_op *op, const int64_t *shape, const char *clock, double ns_per_tick)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, shape, &decision));
    assert_non_null(decision->winner);
    assert_string_equal(decision->winner, "fast");
    assert_int_equal(decision->verdict, KPICK_CLEAR);
    assert_string_equal(decision->clock, clock);
    kpick_decision_destroy(decision);
    assert_estimate(op, shape, "fast", (double)fixture.fast.ticks * ns_per_tick);
    assert_estimate(op, shape, "slow", (double)fixture.slow.ticks * ns_per_tick);
}
