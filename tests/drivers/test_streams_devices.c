/* Opening and adopting devices of the simulated CUDA and HIP drivers. */
#include <sys/wait.h>
#include <unistd.h>

#include <kpick/cuda.h>
#include <kpick/hip.h>

#include "device/device.h"
#include "drivers/fixture.h"
#include "support/allocations.h"

TEST(devices_of_one_model_share_an_identity)
{
    kpick_device *second;
    assert_ok(kpick_device_open(is_cuda ? "cuda:1" : "hip:1", &second));
    const kpick_device_info *infos[] = {kpick_device_describe(device),
                                        kpick_device_describe(second)};
    assert_int_equal(infos[0]->index, 0);
    assert_int_equal(infos[1]->index, 1);
    assert_string_equal(kpick_arch_name(infos[1]->arch), arch_name);
    assert_string_equal(infos[0]->identity, infos[1]->identity);
    assert_contains(infos[0]->identity, infos[0]->name);
    assert_contains(infos[0]->identity, is_cuda ? "sm_90, 4 multiprocessors, CUDA 13.0"
                                                : "gfx 9.0, 4 multiprocessors, HIP ");
    assert_true(infos[0]->event_resolution_ns > 0);
    assert_non_null(stream_of(second));
    assert_ptr_equal(stream_of(device), app_stream);
    kpick_device_close(second);
    assert_refused(kpick_device_open(is_cuda ? "cuda:2" : "hip:2", &second), KPICK_ERROR_ABSENT,
                   "0 to 1");
}

TEST(with_no_handles_the_threads_device_is_adopted)
{
    kpick_device *adopted;
    assert_ok(is_cuda ? kpick_cuda_adopt(NULL, &adopted) : kpick_hip_adopt(NULL, &adopted));
    assert_int_equal(kpick_device_describe(adopted)->index, 1);
    assert_null(stream_of(adopted));
    kpick_device_close(adopted);
}

static void check_cuda_handles(void)
{
    kpick_device *adopted;
    kpick_cuda_handles handles = {sizeof handles, .stream = app_stream};
    assert_ok(kpick_cuda_adopt(&handles, &adopted));
    kpick_cuda_handles older = {.struct_size = offsetof(kpick_cuda_handles, stream)};
    assert_ok(kpick_cuda_handles_of(adopted, &older));
    assert_ptr_equal(older.context, driver->context_of(0));
    assert_null(older.stream);
    kpick_device_close(adopted);

    handles.context = driver->context_of(1);
    assert_refused(kpick_cuda_adopt(&handles, &adopted), KPICK_ERROR_INVALID, "another context");
    driver->set_device(-1);
    assert_refused(kpick_cuda_adopt(NULL, &adopted), KPICK_ERROR_INVALID, "no CUDA context");
    assert_null(adopted);
    assert_ok(kpick_device_wait(device, NULL, 0));
    assert_int_equal(driver->current_device(), -1);
    driver->set_device(1);

    handles.struct_size = 0;
    assert_refused(kpick_cuda_adopt(&handles, &adopted), KPICK_ERROR_INVALID, "struct_size");
    assert_refused(kpick_cuda_handles_of(device, &handles), KPICK_ERROR_INVALID, "struct_size");
    assert_refused(kpick_cuda_handles_of(NULL, &handles), KPICK_ERROR_INVALID, "device is NULL");
    assert_refused(kpick_cuda_adopt(NULL, NULL), KPICK_ERROR_INVALID, "out is NULL");
    assert_refused(kpick_hip_handles_of(device, &(kpick_hip_handles){.struct_size = 24}),
                   KPICK_ERROR_INVALID, "arch is cuda");
}

static void check_hip_handles(void)
{
    kpick_device *adopted;
    kpick_hip_handles handles = {sizeof handles, .device = 2};
    assert_refused(kpick_hip_adopt(&handles, &adopted), KPICK_ERROR_ABSENT, "no hip:2");
    handles.device = -1;
    assert_refused(kpick_hip_adopt(&handles, &adopted), KPICK_ERROR_ABSENT, "no hip:-1");
    assert_null(adopted);
    assert_ok(kpick_hip_handles_of(device, &handles));
    assert_int_equal(handles.device, 0);

    handles.struct_size = 0;
    assert_refused(kpick_hip_adopt(&handles, &adopted), KPICK_ERROR_INVALID, "struct_size");
    assert_refused(kpick_hip_handles_of(device, NULL), KPICK_ERROR_INVALID, "out is NULL");
    assert_refused(kpick_hip_adopt(NULL, NULL), KPICK_ERROR_INVALID, "out is NULL");
    assert_refused(kpick_cuda_handles_of(device, &(kpick_cuda_handles){.struct_size = 24}),
                   KPICK_ERROR_INVALID, "arch is hip");
}

TEST(handles_are_completed_and_checked)
{
    (is_cuda ? check_cuda_handles : check_hip_handles)();
}

TEST(driver_functions_are_found_by_exact_name)
{
    assert_non_null(kpick_device_function(device, is_cuda ? "cuMemAlloc_v2" : "hipMalloc"));
    assert_null(kpick_device_function(device, "cuMemAlloc"));
}

static void count_run(const simulated_launch *launch)
{
    ++*(int *)launch->user;
}

TEST(waiting_and_closing_let_the_work_finish)
{
    int runs = 0;
    driver->define_kernel(
        &(simulated_kernel){"count", .run = count_run, .cost_ns = MS, .user = &runs});
    kpick_device *opened;
    assert_ok(kpick_device_open(is_cuda ? "cuda:1" : "hip:1", &opened));
    assert_int_equal(driver->launch("count", stream_of(opened)), 0);
    assert_int_equal(runs, 0);
    assert_ok(kpick_device_wait(opened, NULL, 0));
    assert_int_equal(runs, 1);
    assert_int_equal(driver->launch("count", stream_of(opened)), 0);
    kpick_device_close(opened);
    assert_int_equal(runs, 2);
}

TEST(the_event_pool_is_bounded_and_reused)
{
    static device_timer *timers[DEVICE_MAX_TIMERS];
    uintptr_t saved;
    assert_ok(device_enter(device, &saved));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < DEVICE_MAX_TIMERS; i++)
            assert_non_null(timers[i] = device->table->timer_acquire(device));
        assert_null(device->table->timer_acquire(device));
        assert_int_equal(driver->counts().live_events, 2 * DEVICE_MAX_TIMERS);
        for (size_t i = 0; i < DEVICE_MAX_TIMERS; i++)
            device->table->timer_release(device, timers[i]);
    }
    device_leave(device, saved);
}

TEST(any_allocation_may_fail)
{
    kpick_device *opened;
    allocations_fail_at(0, true);
    assert_refused(kpick_device_open(arch_name, &opened), KPICK_ERROR_NO_MEMORY,
                   "opening a device");
    allocations_fail_at(-1, false);

    test_kernel slow = {.name = "slow", .cost_ns = 200 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US};
    for (long failing = 0, made = 1; failing < made; failing++) {
        kpick_device_close(device);
        device = adopt(0, app_stream);
        kpick_op *op = create_pair((kpick_policy){0}, &slow, &fast);
        allocations_fail_at(failing, false);
        for (int calls = 0; calls < 100; calls++) {
            kpick_status status = kpick_call(op, NULL, NULL);
            assert_true(status == KPICK_OK || status == KPICK_ERROR_NO_MEMORY);
            driver->spend(1 * MS);
        }
        made = allocations_count();
        allocations_fail_at(-1, false);
        assert_winner(op, "fast");
        kpick_op_destroy(op);
    }
}

TEST(a_forked_child_never_calls_the_driver)
{
    test_kernel slow = {.name = "slow", .cost_ns = 200 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US};
    kpick_op *op = create_pair((kpick_policy){0}, &slow, &fast);
    assert_ok(kpick_call(op, NULL, NULL));
    pid_t child = fork();
    if (child == 0) {
        kpick_device *opened;
        bool is_sound = kpick_call(op, NULL, NULL) == KPICK_ERROR_DEVICE_LOST &&
                        kpick_device_open(arch_name, &opened) == KPICK_ERROR_ABSENT &&
                        strstr(kpick_last_error(), "fork");
        kpick_context_destroy(context);
        kpick_device_close(device);
        _exit(!is_sound || driver->counts().violations > 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    call_until_final(op, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(devices_of_one_model_share_an_identity),
        DRIVER_TEST(with_no_handles_the_threads_device_is_adopted),
        DRIVER_TEST(handles_are_completed_and_checked),
        DRIVER_TEST(driver_functions_are_found_by_exact_name),
        DRIVER_TEST(waiting_and_closing_let_the_work_finish),
        DRIVER_TEST(the_event_pool_is_bounded_and_reused),
        DRIVER_TEST(any_allocation_may_fail),
        DRIVER_TEST(a_forked_child_never_calls_the_driver),
    };
    return run_on_each_driver(tests, COUNT_OF(tests));
}
