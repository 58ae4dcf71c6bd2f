/* Graph capture on the simulated CUDA and HIP drivers. */
#include <pthread.h>

#include "drivers/fixture.h"

static test_kernel slow, fast;

static kpick_op *create_slow_and_fast(kpick_policy policy, uint32_t flags_of_fast)
{
    slow = (test_kernel){.name = "slow", .cost_ns = 200 * US};
    fast = (test_kernel){.name = "fast", .cost_ns = 20 * US, .flags = flags_of_fast};
    return create_pair(policy, &slow, &fast);
}

static void capture_calls(kpick_op *op, const test_kernel *expected)
{
    simulated_counts before = driver->counts();
    long launches_before = expected->launches;
    driver->begin_capture(app_stream);
    for (int calls = 0; calls < 20; calls++)
        assert_ok(kpick_call(op, NULL, NULL));
    assert_int_equal(driver->end_capture(app_stream), 20);
    assert_int_equal(expected->launches - launches_before, 20);
    assert_int_equal(driver->counts().event_calls, before.event_calls);
    assert_int_equal(driver->counts().waits, before.waits);
}

TEST(a_capture_gets_the_default_and_later_the_winner)
{
    for (uint32_t clock = 0; clock < 2; clock++) {
        kpick_policy policy = {.clock = clock, .flags = KPICK_POLICY_FLUSH_CACHES};
        kpick_op *op = create_slow_and_fast(policy, 0);
        capture_calls(op, &slow);
        assert_null(kpick_winner(op, NULL));
        call_until_final(op, NULL);
        capture_calls(op, &fast);
        kpick_op_destroy(op);
    }
}

TEST(trials_left_pending_are_collected_after_the_capture)
{
    kpick_op *op = create_slow_and_fast((kpick_policy){0}, 0);
    queue_app_work(app_stream, 5 * MS);
    assert_ok(kpick_call(op, NULL, NULL));
    capture_calls(op, &slow);
    call_until_final(op, NULL);
    assert_winner(op, "fast");
}

/* Leaves trials pending on a new stream. */
static void *start_race_on_another_stream(kpick_op *op)
{
    void *other = driver->create_stream(0, false);
    queue_app_work(other, 1 * MS);
    for (int calls = 0; calls < 2; calls++)
        assert_ok(kpick_call_on(op, NULL, NULL, other));
    return other;
}

TEST(collecting_a_streams_trials_leaves_its_capture_whole)
{
    kpick_op *op = create_slow_and_fast((kpick_policy){0}, 0);
    void *other = start_race_on_another_stream(op);
    driver->begin_capture(other);
    call_until_final(op, NULL);
    assert_int_equal(driver->end_capture(other), 0);
    driver->destroy_stream(other);
}

TEST(trials_are_collected_after_their_stream_is_destroyed)
{
    kpick_op *op = create_slow_and_fast((kpick_policy){0}, 0);
    driver->destroy_stream(start_race_on_another_stream(op));
    call_until_final(op, NULL);
    assert_winner(op, "fast");
}

TEST(an_adopted_device_may_be_closed_after_its_stream_is_destroyed)
{
    void *stream = driver->create_stream(0, false);
    kpick_device *adopted = adopt(0, stream);
    kpick_op *op = create_op(adopted, "op", (kpick_policy){0});
    slow = (test_kernel){.name = "slow", .cost_ns = 200 * US};
    add_kernel(op, &slow);
    fast = (test_kernel){.name = "fast", .cost_ns = 20 * US};
    add_kernel(op, &fast);
    assert_ok(kpick_tune(op, NULL, NULL));
    driver->destroy_stream(stream);
    kpick_op_destroy(op);
    kpick_device_close(adopted);
}

TEST(closing_does_not_wait_for_ever_behind_the_applications_own_kernel)
{
    void *stream = driver->create_stream(0, true);
    kpick_device *adopted = adopt(0, stream);
    kpick_op *op = create_op(adopted, "op", (kpick_policy){0});
    slow = (test_kernel){.name = "slow", .cost_ns = 200 * US};
    add_kernel(op, &slow);
    fast = (test_kernel){.name = "fast", .cost_ns = 20 * US};
    add_kernel(op, &fast);
    assert_ok(kpick_tune(op, NULL, NULL));
    driver->define_kernel(&(simulated_kernel){.name = "hangs", .cost_ns = SIMULATED_NEVER});
    driver->set_device(0);
    assert_int_equal(driver->launch("hangs", stream), 0);
    driver->set_device(1);
    kpick_op_destroy(op);
    kpick_device_close(adopted);
    allowed_leaks = 3; /* the stream, the filler's buffer, and the event behind the kernel */
}

TEST(an_impl_unsafe_to_capture_wins_but_is_never_captured)
{
    kpick_op *op = create_slow_and_fast((kpick_policy){0}, KPICK_IMPL_UNSAFE_TO_CAPTURE);
    assert_ok(kpick_tune(op, NULL, NULL));
    capture_calls(op, &slow);
    assert_winner(op, "fast");
}

TEST(tuning_and_waiting_refuse_a_capture_and_leave_it_whole)
{
    kpick_op *op = create_slow_and_fast((kpick_policy){0}, 0);
    driver->begin_capture(app_stream);
    assert_refused(kpick_tune(op, NULL, NULL), KPICK_ERROR_INVALID, "captured");
    assert_refused(kpick_device_wait(device, NULL, 0), KPICK_ERROR_INVALID, "captured");
    assert_int_equal(driver->end_capture(app_stream), 0);
}

TEST(the_default_stream_is_left_alone_while_a_blocking_one_is_captured)
{
    void *blocking = driver->create_stream(0, true);
    kpick_device *on_default = adopt(0, NULL);
    driver->begin_capture(blocking);
    assert_refused(kpick_device_wait(on_default, NULL, 0), KPICK_ERROR_INVALID, "captured");
    kpick_device_close(on_default);
    assert_int_equal(driver->end_capture(blocking), 0);
    driver->destroy_stream(blocking);
}

TEST(a_stream_can_be_adopted_during_its_capture)
{
    driver->begin_capture(app_stream);
    kpick_device_close(adopt(0, app_stream));
    assert_int_equal(driver->end_capture(app_stream), 0);
}

static void *begin_capture(void *stream)
{
    driver->begin_capture(stream);
    return NULL;
}

TEST(racing_does_not_break_another_threads_capture)
{
    void *captured = driver->create_stream(0, false);
    pthread_t capturer;
    assert_int_equal(pthread_create(&capturer, NULL, begin_capture, captured), 0);
    assert_int_equal(pthread_join(capturer, NULL), 0);

    kpick_device *opened;
    assert_ok(kpick_device_open(arch_name, &opened));
    for (uint32_t clock = 0; clock < 2; clock++) {
        kpick_op *op = create_op(
            opened, "op", (kpick_policy){.clock = clock, .flags = KPICK_POLICY_FLUSH_CACHES});
        slow = (test_kernel){.name = "slow", .cost_ns = 200 * US};
        fast = (test_kernel){.name = "fast", .cost_ns = 20 * US};
        add_kernel(op, &slow);
        add_kernel(op, &fast);
        call_until_final(op, NULL);
        assert_ok(kpick_rerace(op, NULL));
        assert_ok(kpick_tune(op, NULL, NULL));
        assert_winner(op, "fast");
        kpick_op_destroy(op);
    }
    kpick_device_close(opened);
    assert_int_equal(driver->end_capture(captured), 0);
    driver->destroy_stream(captured);
}

TEST(the_threads_capture_mode_is_restored)
{
    int (*exchange)(int *) = (int (*)(int *))kpick_device_function(
        device,
        is_cuda ? "cuThreadExchangeStreamCaptureMode" : "hipThreadExchangeStreamCaptureMode");
    for (int chosen = 0; chosen < 3; chosen++) {
        int mode = chosen;
        assert_int_equal(exchange(&mode), 0);
        kpick_op *op = create_slow_and_fast((kpick_policy){.flags = KPICK_POLICY_FLUSH_CACHES}, 0);
        assert_ok(kpick_tune(op, NULL, NULL));
        kpick_op_destroy(op);
        assert_int_equal(exchange(&mode), 0);
        assert_int_equal(mode, chosen);
    }
}

static int fail_at_once(void *args, const kpick_launch *launch)
{
    (void)args, (void)launch;
    return 1;
}

TEST(an_impls_failure_leaves_the_capture_whole)
{
    kpick_op *op = create_op(device, "op", (kpick_policy){0});
    assert_ok(kpick_op_add(
        op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "broken", .run = fail_at_once}));
    driver->begin_capture(app_stream);
    assert_refused(kpick_call(op, NULL, NULL), KPICK_ERROR_IMPL_FAILED, "broken");
    assert_int_equal(driver->end_capture(app_stream), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_capture_gets_the_default_and_later_the_winner),
        DRIVER_TEST(trials_left_pending_are_collected_after_the_capture),
        DRIVER_TEST(collecting_a_streams_trials_leaves_its_capture_whole),
        DRIVER_TEST(trials_are_collected_after_their_stream_is_destroyed),
        DRIVER_TEST(an_adopted_device_may_be_closed_after_its_stream_is_destroyed),
        DRIVER_TEST(closing_does_not_wait_for_ever_behind_the_applications_own_kernel),
        DRIVER_TEST(an_impl_unsafe_to_capture_wins_but_is_never_captured),
        DRIVER_TEST(tuning_and_waiting_refuse_a_capture_and_leave_it_whole),
        DRIVER_TEST(the_default_stream_is_left_alone_while_a_blocking_one_is_captured),
        DRIVER_TEST(a_stream_can_be_adopted_during_its_capture),
        DRIVER_TEST(racing_does_not_break_another_threads_capture),
        DRIVER_TEST(the_threads_capture_mode_is_restored),
        DRIVER_TEST(an_impls_failure_leaves_the_capture_whole),
    };
    return run_on_each_driver(tests, COUNT_OF(tests));
}
