/* Races in the application's own command buffers. */
#include <stdio.h>

#include "device/device.h"
#include "vulkan/fixture.h"

static void adopt_without_queue(void)
{
    kpick_vulkan_handles handles = shimmed_handles();
    handles.queue = NULL;
    adopt_handles(handles);
}

static void record_call(kpick_op *op, const int64_t *shape, VkCommandBuffer commands)
{
    app_barrier(commands);
    assert_ok(kpick_call_on(op, shape, NULL, commands));
}

static VkCommandBuffer record_frame(VkCommandBuffer commands, int calls)
{
    commands = app_begin(commands);
    for (int i = 0; i < calls; i++)
        record_call(fixture.op, NULL, commands);
    app_end(commands);
    return commands;
}

static void run_frame(VkCommandBuffer commands)
{
    app_submit_and_wait(commands);
    assert_ok(kpick_vulkan_completed(fixture.device, commands));
}

static uint32_t run_frames_until_decided(VkCommandBuffer commands)
{
    uint32_t frames = 0;
    for (; !kpick_winner(fixture.op, NULL); frames++) {
        assert_in_range(frames, 0, MAX_CALLS);
        commands = record_frame(commands, 3);
        run_frame(commands);
    }
    return frames;
}

static uint32_t samples(void)
{
    return evidence_of(fixture.op, NULL, "slow").samples +
           evidence_of(fixture.op, NULL, "fast").samples;
}

TEST(one_buffer_recorded_again_each_frame_reaches_a_decision)
{
    adopt_without_queue();
    uint32_t frames = run_frames_until_decided(NULL);
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_int_equal(*app.runs, 3 * frames);

    shim.timestamps = 0;
    run_frame(record_frame(NULL, 3));
    assert_int_equal(shim.timestamps + shim.submits + shim.waits + shim.command_pools, 0);
}

/* With no barrier from kpick, the layer would report a race with the work on either side. */
TEST(a_trial_is_kept_apart_from_the_work_around_it)
{
    adopt_without_queue();
    VkCommandBuffer commands = app_begin(NULL);
    app_dispatch(commands, 1);
    assert_ok(kpick_call_on(fixture.op, NULL, NULL, commands));
    app_dispatch(commands, 1);
    app_end(commands);
    run_frame(commands);
    assert_int_equal(shim.timestamps, 2);
    assert_int_equal(app.complaints, 0);
}

TEST(trials_stay_out_until_their_buffer_is_said_to_be_complete)
{
    adopt_without_queue();
    set_policy((kpick_policy){.active_trials = 1});
    VkCommandBuffer first = record_frame(NULL, 2);
    app_submit_and_wait(first);
    run_frame(record_frame(NULL, 2));
    assert_int_equal(samples(), 0);
    assert_ok(kpick_vulkan_completed(fixture.device, first));
    run_frames_until_decided(NULL);
    assert_string_equal(kpick_winner(fixture.op, NULL), "fast");
    assert_int_equal(shim.timestamps, 4);
}

TEST(discarded_trials_give_no_sample_and_run_again)
{
    adopt_without_queue();
    VkCommandBuffer commands = NULL;
    for (int i = 0; i < 20; i++) {
        commands = record_frame(commands, 3);
        assert_ok(kpick_vulkan_discarded(fixture.device, commands));
    }
    assert_int_equal(samples(), 0);
    run_frames_until_decided(commands);
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(a_buffer_wrongly_said_to_be_complete_gives_no_stale_sample)
{
    adopt_without_queue();
    run_frames_until_decided(NULL);
    fixture.op = make_op("second", 0);
    VkCommandBuffer commands = NULL;
    for (int i = 0; i < 20; i++) {
        commands = record_frame(commands, 3);
        assert_ok(kpick_vulkan_completed(fixture.device, commands));
    }
    assert_int_equal(samples(), 0);
}

TEST(a_reused_buffer_gets_no_trials_until_it_is_discarded)
{
    adopt_without_queue();
    VkCommandBuffer commands = app_begin(NULL);
    assert_ok(kpick_vulkan_reused(fixture.device, commands));
    assert_ok(kpick_vulkan_reused(fixture.device, commands));
    for (int recording = 0; recording < 2; recording++) {
        record_frame(commands, 5);
        run_frame(commands);
        run_frame(commands);
    }
    assert_int_equal(*app.runs, 20);
    assert_int_equal(fixture.slow.runs, 10);
    assert_int_equal(shim.timestamps, 0);

    assert_ok(kpick_vulkan_discarded(fixture.device, commands));
    run_frames_until_decided(commands);
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_ok(kpick_vulkan_reused(fixture.device, commands));
    fixture.fast.runs = 0;
    record_frame(commands, 5);
    assert_int_equal(fixture.fast.runs, 5);
}

TEST(a_buffer_that_holds_a_trial_cannot_become_reused)
{
    adopt_without_queue();
    VkCommandBuffer commands = record_frame(NULL, 1);
    assert_refused(kpick_vulkan_reused(fixture.device, commands), KPICK_ERROR_INVALID,
                   "before recording");
    run_frame(commands);
    assert_ok(kpick_vulkan_reused(fixture.device, commands));
}

TEST(a_released_timer_is_not_reused_while_its_buffer_may_run)
{
    adopt_without_queue();
    fixture.slow.ticks = fixture.fast.ticks = 3;
    VkCommandBuffer late = record_frame(NULL, 1);
    assert_int_equal(shim.highest_query, 1);
    kpick_op_destroy(fixture.op);

    fixture.op = make_op("second", 0);
    fixture.slow.ticks = SLOW_TICKS;
    fixture.fast.ticks = FAST_TICKS;
    set_policy((kpick_policy){.active_trials = 1});
    VkCommandBuffer early = record_frame(NULL, 2);
    assert_int_equal(shim.highest_query, 5);
    app_submit_and_wait(early);
    run_frame(late);
    assert_ok(kpick_vulkan_completed(fixture.device, early));
    run_frames_until_decided(NULL);
    assert_true(evidence_of(fixture.op, NULL, "slow").estimate_ns == SLOW_TICKS);
    assert_true(evidence_of(fixture.op, NULL, "fast").estimate_ns == FAST_TICKS);
}

static int record_nothing(void *args, const kpick_launch *launch)
{
    (void)launch;
    ++*(int *)args;
    return 0;
}

static kpick_op *make_empty_op(size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "empty-%zu", number);
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, name, 1, .device = fixture.device};
    assert_ok(kpick_op_create(fixture.context, &desc, &op));
    for (int i = 0; i < 2; i++) {
        kpick_impl_desc impl = {sizeof impl, i ? "b" : "a", .run = record_nothing};
        assert_ok(kpick_op_add(op, &impl));
    }
    return op;
}

TEST(calls_are_served_when_the_timers_run_out)
{
    enum { SHAPES = 64, OPS = DEVICE_MAX_TIMERS / SHAPES + 1 };
    adopt_without_queue();
    VkCommandBuffer commands = app_begin(NULL);
    int served = 0;
    for (size_t i = 0; i < OPS; i++) {
        kpick_op *op = make_empty_op(i);
        for (int64_t shape = 0; shape < SHAPES; shape++)
            assert_ok(kpick_call_on(op, &shape, &served, commands));
        kpick_op_destroy(op);
    }
    assert_int_equal(served, OPS * SHAPES);
    assert_int_equal(shim.timestamps, 2L * DEVICE_MAX_TIMERS);

    assert_ok(kpick_vulkan_discarded(fixture.device, commands));
    run_frames_until_decided(commands);
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(the_queue_and_a_buffer_feed_one_race)
{
    adopt();
    set_policy((kpick_policy){.active_trials = 1});
    run_frame(record_frame(NULL, 1));
    call_until_decided(fixture.op);
    assert_string_equal(kpick_winner(fixture.op, NULL), "fast");
    assert_int_equal(shim.timestamps, 4);
}

static int call_inner_op(void *args, const kpick_launch *launch)
{
    if (kpick_call_on(fixture.op, NULL, NULL, launch->stream) != KPICK_OK ||
        kpick_vulkan_discarded(fixture.device, launch->stream) != KPICK_ERROR_INVALID)
        return -1;
    return *(int *)args;
}

static kpick_op *make_outer_op(void)
{
    kpick_op *outer;
    kpick_op_desc desc = {sizeof desc, "outer", .device = fixture.device};
    assert_ok(kpick_op_create(fixture.context, &desc, &outer));
    kpick_impl_desc impl = {sizeof impl, "nested", .run = call_inner_op};
    assert_ok(kpick_op_add(outer, &impl));
    return outer;
}

TEST(an_inner_ops_trials_follow_kpicks_own_buffer)
{
    adopt();
    kpick_op *outer = make_outer_op();
    uint32_t calls = 0;
    for (; !kpick_winner(fixture.op, NULL); calls++) {
        assert_in_range(calls, 0, MAX_CALLS);
        assert_ok(kpick_call(outer, NULL, &(int){0}));
        app_finish();
    }
    assert_fast_won(fixture.op, NULL, "events", 1);
    assert_int_equal(*app.runs, calls);
}

TEST(an_inner_ops_trial_is_dropped_with_the_outer_impls_commands)
{
    adopt();
    assert_int_equal(kpick_call(make_outer_op(), NULL, &(int){9}), KPICK_ERROR_IMPL_FAILED);
    assert_int_equal(shim.timestamps, 2);
    uint32_t calls = call_until_decided(fixture.op);
    assert_int_equal(*app.runs, calls);
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(what_needs_a_queue_says_so)
{
    adopt_without_queue();
    assert_refused(kpick_call(fixture.op, NULL, NULL), KPICK_ERROR_INVALID, "no queue");
    assert_refused(kpick_tune(fixture.op, NULL, NULL), KPICK_ERROR_INVALID, "no queue");
    assert_refused(kpick_device_wait(fixture.device, NULL, 0), KPICK_ERROR_INVALID, "no queue");
    VkCommandBuffer commands = app_begin(NULL);
    assert_int_equal(kpick_tune_on(fixture.op, NULL, NULL, commands), KPICK_ERROR_INVALID);
    assert_int_equal(kpick_device_wait(fixture.device, commands, 0), KPICK_ERROR_INVALID);
    run_frames_until_decided(commands);
    assert_fast_won(fixture.op, NULL, "events", 1);
}

TEST(without_timestamps_a_buffer_gets_the_default)
{
    shim.valid_bits = 0;
    adopt();
    run_frame(record_frame(NULL, 10));
    assert_int_equal(fixture.slow.runs, 10);
    assert_int_equal(*app.runs, 10);
    assert_int_equal(shim.timestamps + shim.waits, 0);
}

TEST(closing_keeps_what_an_unfinished_buffer_uses)
{
    adopt_without_queue();
    VkCommandBuffer commands = record_frame(NULL, 1);
    close_all();
    app_submit_and_wait(commands);
    assert_int_equal(*app.runs, 1);
    assert_int_equal(shim_sweep(), 3); /* the queries, and a buffer with its memory */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(one_buffer_recorded_again_each_frame_reaches_a_decision),
        VULKAN_TEST(a_trial_is_kept_apart_from_the_work_around_it),
        VULKAN_TEST(trials_stay_out_until_their_buffer_is_said_to_be_complete),
        VULKAN_TEST(discarded_trials_give_no_sample_and_run_again),
        VULKAN_TEST(a_buffer_wrongly_said_to_be_complete_gives_no_stale_sample),
        VULKAN_TEST(a_reused_buffer_gets_no_trials_until_it_is_discarded),
        VULKAN_TEST(a_buffer_that_holds_a_trial_cannot_become_reused),
        VULKAN_TEST(a_released_timer_is_not_reused_while_its_buffer_may_run),
        VULKAN_TEST(calls_are_served_when_the_timers_run_out),
        VULKAN_TEST(the_queue_and_a_buffer_feed_one_race),
        VULKAN_TEST(an_inner_ops_trials_follow_kpicks_own_buffer),
        VULKAN_TEST(an_inner_ops_trial_is_dropped_with_the_outer_impls_commands),
        VULKAN_TEST(what_needs_a_queue_says_so),
        VULKAN_TEST(without_timestamps_a_buffer_gets_the_default),
        VULKAN_TEST(closing_keeps_what_an_unfinished_buffer_uses),
    };
    return cmocka_run_group_tests(tests, app_start, app_stop);
}
