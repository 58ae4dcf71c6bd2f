/* Hangs, sticky errors and refusals on the simulated CUDA and HIP drivers. */
#include <unistd.h>

#include "drivers/fixture.h"

enum { ILLEGAL_ADDRESS = 700 };

/* A hung stream cannot be destroyed, so these tests run on a device that kpick opened. */
static kpick_op *create_on_opened_device(kpick_policy policy, test_kernel *first,
                                         test_kernel *second)
{
    kpick_device_close(device);
    assert_ok(kpick_device_open(arch_name, &device));
    /* The context, the stream, and what filling and flushing use. */
    allowed_leaks = is_cuda + 2 + !!(policy.flags & KPICK_POLICY_FLUSH_CACHES);
    return create_pair(policy, first, second);
}

/* With deadlines this short a healthy kernel could miss one, so its work is over at once. */
static void tune_until_it_hangs(uint32_t clock)
{
    test_kernel healthy = {.name = "healthy", .cost_ns = 1};
    test_kernel endless = {.name = "endless", .cost_ns = SIMULATED_NEVER};
    kpick_policy policy = {.clock = clock, .timeout_ns = 2 * MS};
    kpick_op *op = create_on_opened_device(policy, &healthy, &endless);
    assert_refused(kpick_tune(op, NULL, NULL), KPICK_ERROR_TIMEOUT, "\"endless\"");
    assert_int_not_equal(evidence_of(op, "healthy").state, KPICK_STATE_FAILED);
}

TEST(a_hang_by_events_names_the_impl)
{
    tune_until_it_hangs(KPICK_CLOCK_DEFAULT);
}

TEST(a_hang_by_wall_clock_names_the_impl)
{
    tune_until_it_hangs(KPICK_CLOCK_WALL);
}

TEST(a_later_call_names_the_impl_that_hung_in_a_live_trial)
{
    test_kernel healthy = {.name = "healthy", .cost_ns = 1};
    test_kernel endless = {.name = "endless", .cost_ns = SIMULATED_NEVER};
    kpick_policy policy = {.timeout_ns = 1 * MS, .flags = KPICK_POLICY_FLUSH_CACHES};
    kpick_op *op = create_on_opened_device(policy, &healthy, &endless);
    kpick_status status = KPICK_OK;
    for (int calls = 0; calls < 10000 && status == KPICK_OK; calls++) {
        status = kpick_call(op, NULL, NULL);
        driver->spend(1 * MS);
        usleep(1000);
    }
    assert_refused(status, KPICK_ERROR_TIMEOUT, "\"endless\"");
    assert_int_not_equal(evidence_of(op, "healthy").state, KPICK_STATE_FAILED);
    assert_refused(kpick_device_wait(device, NULL, 1), KPICK_ERROR_TIMEOUT, arch_name);
}

TEST(the_applications_hang_is_no_impls)
{
    test_kernel a = {.name = "a", .cost_ns = 1}, b = {.name = "b", .cost_ns = 1};
    kpick_op *op = create_on_opened_device((kpick_policy){.timeout_ns = 1 * MS}, &a, &b);
    queue_app_work(stream_of(device), SIMULATED_NEVER);
    assert_refused(kpick_tune(op, NULL, NULL), KPICK_ERROR_TIMEOUT, "earlier work");
    assert_int_equal(a.launches + b.launches, 0);
}

TEST(work_that_ends_after_a_timeout_leaks_nothing)
{
    long before = driver->counts().live_resources;
    kpick_device *opened;
    assert_ok(kpick_device_open(arch_name, &opened));
    queue_app_work(stream_of(opened), 50 * MS);
    assert_refused(kpick_device_wait(opened, NULL, 1), KPICK_ERROR_TIMEOUT, "not finished");
    assert_ok(kpick_device_wait(opened, NULL, 0));
    kpick_device_close(opened);
    assert_int_equal(driver->counts().live_resources, before);
}

static void assert_lost_and_nobody_blamed(kpick_op *op, kpick_status status)
{
    assert_refused(status, KPICK_ERROR_DEVICE_LOST, "illegal address (700)");
    assert_refused(kpick_call(op, NULL, NULL), KPICK_ERROR_DEVICE_LOST, "(700)");
    assert_refused(kpick_device_wait(device, NULL, 0), KPICK_ERROR_DEVICE_LOST, "(700)");
    assert_int_not_equal(evidence_of(op, "healthy").state, KPICK_STATE_FAILED);
    assert_int_not_equal(evidence_of(op, "other").state, KPICK_STATE_FAILED);

    kpick_device *second = adopt(1, NULL);
    assert_ok(kpick_device_wait(second, NULL, 0));
    kpick_device_close(second);
}

static void tune_until_it_faults(uint32_t clock)
{
    test_kernel healthy = {.name = "healthy", .cost_ns = 20 * US};
    test_kernel other = {.name = "other", .cost_ns = 20 * US, .fault = ILLEGAL_ADDRESS};
    kpick_op *op = create_pair((kpick_policy){.clock = clock}, &healthy, &other);
    assert_lost_and_nobody_blamed(op, kpick_tune(op, NULL, NULL));
}

TEST(a_fault_while_tuning_by_events_loses_the_device)
{
    tune_until_it_faults(KPICK_CLOCK_DEFAULT);
}

TEST(a_fault_while_tuning_by_wall_clock_loses_the_device)
{
    tune_until_it_faults(KPICK_CLOCK_WALL);
}

static void call_after_the_applications_fault(bool locked_in)
{
    test_kernel healthy = {.name = "healthy", .cost_ns = 20 * US};
    test_kernel other = {.name = "other", .cost_ns = 200 * US};
    kpick_op *op = create_pair((kpick_policy){0}, &healthy, &other);
    assert_ok(locked_in ? kpick_tune(op, NULL, NULL) : kpick_call(op, NULL, NULL));
    driver->define_kernel(&(simulated_kernel){.name = "stray", .fault = ILLEGAL_ADDRESS});
    driver->set_device(0);
    assert_int_equal(driver->launch("stray", app_stream), 0);
    driver->set_device(1);
    driver->spend(1 * MS);
    assert_lost_and_nobody_blamed(op, kpick_call(op, NULL, NULL));
}

TEST(the_applications_fault_blames_no_racing_impl)
{
    call_after_the_applications_fault(false);
}

TEST(the_applications_fault_blames_no_winner)
{
    call_after_the_applications_fault(true);
}

TEST(calls_are_served_while_the_driver_refuses_events_or_memory)
{
    simulated_settings refusals[] = {{.refuses_events = true}, {.refuses_memory = true}};
    test_kernel slow = {.name = "slow", .cost_ns = 200 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US};
    kpick_op *op = create_pair((kpick_policy){.flags = KPICK_POLICY_FLUSH_CACHES}, &slow, &fast);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        configure_driver(refusals[i]);
        for (int calls = 0; calls < 3; calls++)
            assert_ok(kpick_call(op, NULL, NULL));
        assert_int_equal(slow.launches + fast.launches, 3 * (i + 1));
        assert_int_equal(driver->last_error(), 0);
    }
    configure_driver((simulated_settings){0});
    call_until_final(op, NULL);
    assert_winner(op, "fast");
    driver->spend(1000 * MS);
}

TEST(the_applications_last_error_outlasts_a_race_where_the_runtime_keeps_it)
{
    /* CUDA's driver has no last error, and before ROCm 7 every call overwrites it. */
    bool is_kept = driver_version >= 70000000;
    int (*allocate)(void **, size_t) = (int (*)(void **, size_t))kpick_device_function(
        device, is_cuda ? "cuMemAlloc_v2" : "hipMalloc");
    configure_driver((simulated_settings){.refuses_memory = true});
    void *memory;
    int code = allocate(&memory, 1);
    configure_driver((simulated_settings){0});
    test_kernel slow = {.name = "slow", .cost_ns = 200 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US};
    call_until_final(create_pair((kpick_policy){0}, &slow, &fast), NULL);
    assert_int_not_equal(code, 0);
    assert_int_equal(driver->last_error(), is_kept ? code : 0);
    driver->spend(1 * MS);
}

TEST(a_refusal_is_reported_and_loses_nothing)
{
    kpick_device *opened;
    configure_driver((simulated_settings){.refuses_streams = true, .refuses_events = true});
    assert_refused(kpick_device_open(arch_name, &opened), KPICK_ERROR_DRIVER, "creating a stream");
    assert_null(opened);
    assert_refused(kpick_device_wait(device, NULL, 0), KPICK_ERROR_DRIVER, "lack of memory (2)");
    configure_driver((simulated_settings){0});
    assert_ok(kpick_device_wait(device, NULL, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_hang_by_events_names_the_impl),
        DRIVER_TEST(a_hang_by_wall_clock_names_the_impl),
        DRIVER_TEST(a_later_call_names_the_impl_that_hung_in_a_live_trial),
        DRIVER_TEST(the_applications_hang_is_no_impls),
        DRIVER_TEST(work_that_ends_after_a_timeout_leaks_nothing),
        DRIVER_TEST(a_fault_while_tuning_by_events_loses_the_device),
        DRIVER_TEST(a_fault_while_tuning_by_wall_clock_loses_the_device),
        DRIVER_TEST(the_applications_fault_blames_no_racing_impl),
        DRIVER_TEST(the_applications_fault_blames_no_winner),
        DRIVER_TEST(calls_are_served_while_the_driver_refuses_events_or_memory),
        DRIVER_TEST(the_applications_last_error_outlasts_a_race_where_the_runtime_keeps_it),
        DRIVER_TEST(a_refusal_is_reported_and_loses_nothing),
    };
    return run_on_each_driver(tests, COUNT_OF(tests));
}
