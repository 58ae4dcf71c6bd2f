/* Races in kpick's own command buffers, on the application's queue. */
#include <pthread.h>
#include <stdio.h>

#include "vulkan/fixture.h"

TEST(live_calls_race_by_events_and_do_the_work_once)
{
    adopt();
    uint32_t calls = call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_int_equal(*app.runs, calls);
    assert_int_equal(shim.waits, 0);
}

TEST(tuning_races_by_events)
{
    adopt();
    assert_ok(kpick_tune(fixture.op, NULL, NULL));
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(the_runs_of_a_batch_do_not_overlap)
{
    adopt();
    fixture.slow.ticks = 50;
    fixture.fast.ticks = 10;
    assert_ok(kpick_tune(fixture.op, NULL, NULL));
    assert_string_equal(kpick_winner(fixture.op, NULL), "fast");
    assert_ok(kpick_device_wait(fixture.device, NULL, 0));
    assert_int_equal(*app.runs, fixture.slow.runs + fixture.fast.runs);
    assert_true(*app.runs > shim.submits);
}

TEST(the_wall_clock_needs_no_timestamps)
{
    adopt();
    set_policy((kpick_policy){.clock = KPICK_CLOCK_WALL});
    uint32_t calls = call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "synchronised wall", 1);
    assert_int_equal(*app.runs, calls);
    assert_int_equal(shim.timestamps, 0);
    assert_true(shim.waits > 0);
}

TEST(a_family_without_timestamps_races_by_the_wall_clock)
{
    shim.valid_bits = 0;
    adopt();
    assert_true(kpick_device_describe(fixture.device)->event_resolution_ns == 0);
    assert_ok(kpick_tune(fixture.op, NULL, NULL));
    assert_fast_won(fixture.op, NULL, "synchronised wall", 1);
    assert_int_equal(shim.timestamps, 0);
}

TEST(ticks_are_scaled_by_the_period)
{
    shim.period_ns = 52.083F;
    adopt();
    assert_true(kpick_device_describe(fixture.device)->event_resolution_ns == (double)52.083F);
    call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "events", 52.083);
}

TEST(timestamps_may_wrap)
{
    static const uint32_t widths[] = {36, 48, 63, 64};
    shim.every_trial_wraps = true;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        shim.valid_bits = widths[i];
        adopt();
        call_until_decided(fixture.op);
        assert_fast_won(fixture.op, NULL, "events", 1);
        close_all();
    }
}

TEST(the_drivers_own_timestamps_give_samples)
{
    shim.real_timestamps = true;
    adopt();
    fixture.slow.iterations = 10000;
    fixture.fast.iterations = 100;
    set_policy((kpick_policy){.active_trials = 3, .warmup_trials = 1});
    call_until_decided(fixture.op);
    assert_int_equal(evidence_of(fixture.op, NULL, "slow").samples, 3);
    assert_int_equal(evidence_of(fixture.op, NULL, "fast").samples, 3);
    assert_true(evidence_of(fixture.op, NULL, "slow").estimate_ns > 0);
}

TEST(a_locked_in_call_has_no_timestamp_or_wait)
{
    adopt();
    assert_ok(kpick_tune(fixture.op, NULL, NULL));
    app_finish();
    shim.timestamps = shim.waits = shim.submits = 0;
    *app.runs = 0;
    app_block_queue();
    for (int i = 0; i < 100; i++)
        assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_int_equal(shim.timestamps + shim.waits, 0);
    assert_int_equal(shim.submits, 100);
    app_finish();
    assert_int_equal(*app.runs, 100);
}

TEST(live_trials_do_not_wait_for_a_busy_queue)
{
    adopt();
    app_block_queue();
    for (int i = 0; i < 50; i++)
        assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_null(kpick_winner(fixture.op, NULL));
    app_finish();
    assert_int_equal(*app.runs, 50);
    call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_int_equal(shim.waits, 0);
}

TEST(command_buffers_are_recycled_though_nobody_waits)
{
    adopt();
    for (int i = 0; i < 1000; i++)
        assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_ok(kpick_device_wait(fixture.device, NULL, 0));
    assert_int_equal(*app.runs, 1000);
    assert_in_range(shim.command_pools, 1, 256);
}

TEST(a_full_pool_times_out_and_recovers)
{
    adopt();
    assert_ok(kpick_force(fixture.op, "fast"));
    app_block_queue();
    for (int i = 0; i < 256; i++)
        assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_refused(kpick_device_wait(fixture.device, NULL, SHORT_WAIT_NS), KPICK_ERROR_TIMEOUT,
                   "command buffers");
    shim.deadlines_have_passed = true;
    assert_refused(kpick_call(fixture.op, NULL, NULL), KPICK_ERROR_TIMEOUT, "command buffers");
    shim.deadlines_have_passed = false;
    app_finish();
    assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_ok(kpick_device_wait(fixture.device, NULL, 0));
    assert_int_equal(*app.runs, 257);
    assert_int_equal(shim.command_pools, 256);
}

TEST(a_failed_impls_commands_are_dropped)
{
    adopt();
    assert_ok(kpick_force(fixture.op, "fast"));
    fixture.fast.code = 7;
    assert_refused(kpick_call(fixture.op, NULL, NULL), KPICK_ERROR_IMPL_FAILED, "fast");
    assert_ok(kpick_device_wait(fixture.device, NULL, 0));
    assert_int_equal(*app.runs, 0);
}

TEST(flushing_l2_is_charged_to_nobody)
{
    adopt();
    set_policy((kpick_policy){.flags = KPICK_POLICY_FLUSH_CACHES});
    call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "events", 1);
    long fills = shim.fills;
    assert_int_equal(fills, shim.timestamps / 2);
    assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_int_equal(shim.fills, fills);
}

TEST(trials_alone_are_labelled)
{
    adopt();
    set_policy((kpick_policy){.flags = KPICK_POLICY_MARK_TRIALS});
    call_until_decided(fixture.op);
    assert_ok(kpick_call(fixture.op, NULL, NULL));
    assert_int_equal(shim.labels_begun, shim.timestamps / 2);
    assert_int_equal(shim.labels_ended, shim.labels_begun);
    assert_contains(shim.label, "count");
}

TEST(labels_are_left_out_without_debug_utils)
{
    shim.lacks_labels = true;
    adopt();
    set_policy((kpick_policy){.flags = KPICK_POLICY_MARK_TRIALS});
    call_until_decided(fixture.op);
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_int_equal(shim.labels_begun, 0);
}

enum { THREADS = 4, CALLS_EACH = 150 };

static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static long times_locked;

static void lock_queue(void *mutex)
{
    pthread_mutex_lock(mutex);
    times_locked++;
}

static void unlock_queue(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* Calls, waits, and submits for itself. The layer reports two threads in the queue at once. */
static void *share_the_queue(void *failures)
{
    kpick_vulkan_handles handles = {.struct_size = sizeof handles};
    int failed = kpick_vulkan_handles_of(fixture.device, &handles) != KPICK_OK;
    for (int i = 0; !failed && i < CALLS_EACH; i++) {
        failed |= kpick_call(fixture.op, NULL, NULL) != KPICK_OK;
        if (i % 3 == 0)
            failed |= kpick_device_wait(fixture.device, NULL, 0) != KPICK_OK;
        VkSubmitInfo nothing = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
        handles.lock_queue(handles.user);
        failed |= vkQueueSubmit(app.queue, 1, &nothing, VK_NULL_HANDLE) != VK_SUCCESS;
        handles.unlock_queue(handles.user);
    }
    if (failed)
        fprintf(stderr, "%s\n", kpick_last_error());
    *(atomic_int *)failures += failed;
    return NULL;
}

static void race_on_threads(void)
{
    atomic_int failures = 0;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, share_the_queue, &failures), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_ok(kpick_device_wait(fixture.device, NULL, 0));
    assert_int_equal(*app.runs, THREADS * CALLS_EACH);
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(threads_share_the_queue_under_kpicks_lock)
{
    adopt();
    race_on_threads();
}

TEST(threads_share_the_queue_under_the_applications_lock)
{
    kpick_vulkan_handles handles = shimmed_handles();
    handles.lock_queue = lock_queue;
    handles.unlock_queue = unlock_queue;
    handles.user = &queue_mutex;
    adopt_handles(handles);
    race_on_threads();
    assert_true(times_locked > 2L * THREADS * CALLS_EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(live_calls_race_by_events_and_do_the_work_once),
        VULKAN_TEST(tuning_races_by_events),
        VULKAN_TEST(the_runs_of_a_batch_do_not_overlap),
        VULKAN_TEST(the_wall_clock_needs_no_timestamps),
        VULKAN_TEST(a_family_without_timestamps_races_by_the_wall_clock),
        VULKAN_TEST(ticks_are_scaled_by_the_period),
        VULKAN_TEST(timestamps_may_wrap),
        VULKAN_TEST(the_drivers_own_timestamps_give_samples),
        VULKAN_TEST(a_locked_in_call_has_no_timestamp_or_wait),
        VULKAN_TEST(live_trials_do_not_wait_for_a_busy_queue),
        VULKAN_TEST(command_buffers_are_recycled_though_nobody_waits),
        VULKAN_TEST(a_full_pool_times_out_and_recovers),
        VULKAN_TEST(a_failed_impls_commands_are_dropped),
        VULKAN_TEST(flushing_l2_is_charged_to_nobody),
        VULKAN_TEST(trials_alone_are_labelled),
        VULKAN_TEST(labels_are_left_out_without_debug_utils),
        VULKAN_TEST(threads_share_the_queue_under_kpicks_lock),
        VULKAN_TEST(threads_share_the_queue_under_the_applications_lock),
    };
    return cmocka_run_group_tests(tests, app_start, app_stop);
}
