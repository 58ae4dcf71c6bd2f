/* Hangs, lost devices, and drivers and allocators that refuse. */
#include <time.h>

#include "support/allocations.h"
#include "vulkan/fixture.h"

/* Long enough for an impl that does not hang, even on a loaded machine. */
enum { HANG_TIMEOUT_NS = 1000000000 };

static void adopt_with_timeout(kpick_clock clock, uint64_t timeout_ns)
{
    adopt();
    set_policy((kpick_policy){
        .clock = clock, .timeout_ns = timeout_ns, .first_run_timeout_ns = timeout_ns});
}

static kpick_status call_until_failure(void)
{
    kpick_status status = KPICK_OK;
    for (int i = 0; status == KPICK_OK && i < 200; i++) {
        status = kpick_call(fixture.op, NULL, NULL);
        nanosleep(&(struct timespec){.tv_nsec = HANG_TIMEOUT_NS / 50}, NULL);
    }
    return status;
}

static void assert_nobody_failed(void)
{
    assert_int_not_equal(evidence_of(fixture.op, NULL, "slow").state, KPICK_STATE_FAILED);
    assert_int_not_equal(evidence_of(fixture.op, NULL, "fast").state, KPICK_STATE_FAILED);
}

static void assert_fast_is_named(kpick_status status)
{
    assert_refused(status, KPICK_ERROR_TIMEOUT, "fast");
    assert_null(strstr(kpick_last_error(), "slow"));
    assert_int_not_equal(evidence_of(fixture.op, NULL, "slow").state, KPICK_STATE_FAILED);
}

TEST(an_impl_that_hangs_is_named_by_tuning)
{
    for (kpick_clock clock = KPICK_CLOCK_DEFAULT; clock <= KPICK_CLOCK_WALL; clock++) {
        adopt_with_timeout(clock, HANG_TIMEOUT_NS);
        fixture.fast.hangs = true;
        assert_fast_is_named(kpick_tune(fixture.op, NULL, NULL));
        app_finish();
        close_all();
    }
}

TEST(an_impl_that_hangs_is_named_by_a_live_call)
{
    for (kpick_clock clock = KPICK_CLOCK_DEFAULT; clock <= KPICK_CLOCK_WALL; clock++) {
        adopt_with_timeout(clock, HANG_TIMEOUT_NS);
        fixture.fast.hangs = true;
        assert_fast_is_named(call_until_failure());
        app_finish();
        close_all();
    }
}

TEST(earlier_work_that_hangs_blames_nobody)
{
    for (kpick_clock clock = KPICK_CLOCK_DEFAULT; clock <= KPICK_CLOCK_WALL; clock++) {
        adopt_with_timeout(clock, SHORT_WAIT_NS);
        app_block_queue();
        assert_int_equal(kpick_tune(fixture.op, NULL, NULL), KPICK_ERROR_TIMEOUT);
        assert_nobody_failed();
        app_finish();
        set_policy((kpick_policy){.clock = clock});
        assert_ok(kpick_tune(fixture.op, NULL, NULL));
        assert_string_equal(kpick_winner(fixture.op, NULL), "fast");
        close_all();
    }
}

TEST(live_trials_behind_a_hang_blame_nobody)
{
    adopt_with_timeout(KPICK_CLOCK_DEFAULT, SHORT_WAIT_NS / 10);
    app_block_queue();
    for (int i = 0; i < 5; i++) {
        assert_ok(kpick_call(fixture.op, NULL, NULL));
        nanosleep(&(struct timespec){.tv_nsec = SHORT_WAIT_NS}, NULL);
    }
    assert_nobody_failed();
}

TEST(waiting_covers_the_applications_own_submissions)
{
    adopt();
    app_block_queue();
    assert_refused(kpick_device_wait(fixture.device, NULL, SHORT_WAIT_NS), KPICK_ERROR_TIMEOUT,
                   "did not finish");
    app_finish();
    assert_ok(kpick_device_wait(fixture.device, NULL, UINT64_MAX));
}

TEST(closing_over_a_hang_returns_and_keeps_what_is_in_use)
{
    adopt();
    app_block_queue();
    assert_ok(kpick_call(fixture.op, NULL, NULL));
    close_all();
    app_finish();
    assert_int_equal(*app.runs, 1);
    assert_true(shim_sweep() > 0);
}

TEST(closing_does_not_wait_for_the_applications_work)
{
    adopt();
    app_block_queue();
    close_all();
    assert_int_equal(shim.waits, 0);
}

static void assert_lost_for_good(kpick_status status)
{
    assert_refused(status, KPICK_ERROR_DEVICE_LOST, "VK_ERROR_DEVICE_LOST");
    assert_nobody_failed();
    shim.is_lost = false;
    assert_refused(kpick_call(fixture.op, NULL, NULL), KPICK_ERROR_DEVICE_LOST, "is lost");
    assert_int_equal(kpick_device_wait(fixture.device, NULL, 0), KPICK_ERROR_DEVICE_LOST);
}

TEST(a_loss_with_a_trial_out_marks_the_device)
{
    adopt();
    assert_ok(kpick_call(fixture.op, NULL, NULL));
    app_finish();
    shim.is_lost = true;
    assert_lost_for_good(kpick_call(fixture.op, NULL, NULL));
}

TEST(a_loss_stops_tuning)
{
    adopt();
    shim.is_lost = true;
    assert_lost_for_good(kpick_tune(fixture.op, NULL, NULL));
}

TEST(a_loss_reaches_a_locked_in_call)
{
    adopt();
    call_until_decided(fixture.op);
    shim.is_lost = true;
    assert_lost_for_good(kpick_call(fixture.op, NULL, NULL));
}

TEST(an_impl_that_meets_the_loss_first_is_not_blamed)
{
    adopt();
    shim.is_lost = true;
    fixture.slow.code = fixture.fast.code = VK_ERROR_DEVICE_LOST;
    assert_lost_for_good(kpick_call_on(fixture.op, NULL, NULL, app_begin(NULL)));
}

TEST(each_refusal_by_the_driver_is_survived)
{
    kpick_vulkan_handles handles = shimmed_handles();
    for (long failing = 1;; failing++) {
        shim.fallible_calls = 0;
        shim.failing_call = failing;
        kpick_status status = kpick_vulkan_adopt(&handles, &fixture.device);
        close_all();
        assert_int_equal(shim_sweep(), 0);
        if (shim.fallible_calls < failing)
            break;
        assert_refused(status, KPICK_ERROR_DRIVER, "VK_ERROR_OUT_OF_DEVICE_MEMORY");
    }

    for (long failing = 1, calls = 1; calls >= failing - 1; failing++) {
        shim.failing_call = 0;
        adopt();
        set_policy((kpick_policy){.active_trials = 1, .flags = KPICK_POLICY_FLUSH_CACHES});
        *app.runs = 0;
        shim.fallible_calls = 0;
        shim.failing_call = failing;
        kpick_status status = kpick_call(fixture.op, NULL, NULL);
        calls = shim.fallible_calls;
        shim.failing_call = 0;
        if (status != KPICK_OK)
            assert_refused(status, KPICK_ERROR_DRIVER, "VK_ERROR_OUT_OF_DEVICE_MEMORY");
        app_finish();
        assert_int_equal(*app.runs, status == KPICK_OK);
        call_until_decided(fixture.op);
        assert_string_equal(kpick_winner(fixture.op, NULL), "fast");
        close_all();
        assert_int_equal(shim_sweep(), 0);
    }
}

static kpick_status adopt_and_mark_a_buffer(void)
{
    kpick_vulkan_handles handles = shimmed_handles();
    kpick_status status = kpick_vulkan_adopt(&handles, &fixture.device);
    return status == KPICK_OK ? kpick_vulkan_reused(fixture.device, app_begin(NULL)) : status;
}

static kpick_status open_a_device(void)
{
    return kpick_device_open("vulkan", &fixture.device);
}

static void fail_each_allocation(kpick_status (*attempt)(void))
{
    for (long failing = 0, attempted = 1; attempted >= failing; failing++) {
        allocations_fail_at(failing, false);
        kpick_status status = attempt();
        attempted = allocations_count();
        allocations_fail_at(-1, false);
        assert_int_equal(status, attempted > failing ? KPICK_ERROR_NO_MEMORY : KPICK_OK);
        close_all();
    }
}

TEST(each_failed_allocation_is_survived)
{
    need_vulkan();
    size_t count;
    assert_ok(kpick_device_count(KPICK_ARCH_VULKAN, &count));
    fail_each_allocation(adopt_and_mark_a_buffer);
    fail_each_allocation(open_a_device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(an_impl_that_hangs_is_named_by_tuning),
        VULKAN_TEST(an_impl_that_hangs_is_named_by_a_live_call),
        VULKAN_TEST(earlier_work_that_hangs_blames_nobody),
        VULKAN_TEST(live_trials_behind_a_hang_blame_nobody),
        VULKAN_TEST(waiting_covers_the_applications_own_submissions),
        VULKAN_TEST(closing_over_a_hang_returns_and_keeps_what_is_in_use),
        VULKAN_TEST(closing_does_not_wait_for_the_applications_work),
        VULKAN_TEST(a_loss_with_a_trial_out_marks_the_device),
        VULKAN_TEST(a_loss_stops_tuning),
        VULKAN_TEST(a_loss_reaches_a_locked_in_call),
        VULKAN_TEST(an_impl_that_meets_the_loss_first_is_not_blamed),
        VULKAN_TEST(each_refusal_by_the_driver_is_survived),
        VULKAN_TEST(each_failed_allocation_is_survived),
    };
    return cmocka_run_group_tests(tests, app_start, app_stop);
}
