/* Races on the simulated CUDA and HIP drivers. */
#include <pthread.h>

#include "drivers/fixture.h"
#include "support/random.h"

#define SLOW_AND_FAST                                                                              \
    test_kernel slow = {.name = "slow", .cost_ns = 200 * US};                                      \
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US}

static const kpick_policy by_events = {0};
static const kpick_policy by_wall = {.clock = KPICK_CLOCK_WALL};

static void assert_clock(kpick_op *op, const char *clock)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(op, NULL, &decision));
    assert_string_equal(decision->clock, clock);
    kpick_decision_destroy(decision);
}

TEST(each_clock_measures_the_kernel)
{
    for (int wall = 0; wall < 2; wall++) {
        SLOW_AND_FAST;
        kpick_op *op = create_pair(wall ? by_wall : by_events, &slow, &fast);
        assert_ok(kpick_tune(op, NULL, NULL));
        assert_winner(op, "fast");
        assert_clock(op, wall ? "synchronised wall" : "events");
        assert_in_range(evidence_of(op, "fast").estimate_ns, 20 * US, 26 * US);
        assert_in_range(evidence_of(op, "slow").estimate_ns, 200 * US, 206 * US);
        assert_ptr_equal(fast.last_stream, app_stream);
        kpick_op_destroy(op);
    }
}

/* Each seed has its own launch cost, slices, earlier work and order of impls. */
static void race_under_disturbance(kpick_policy policy, bool live)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;
        simulated_settings settings = {.launch_ns = seed % 3 ? 4 * US : 450 * US};
        settings.slice_ns = 1 * MS + random_below(&random, 2 * MS);
        settings.slice_phase_ns = random_below(&random, 6 * MS);
        configure_driver(settings);
        replace_context(seed);

        SLOW_AND_FAST;
        kpick_op *op = create_pair(policy, seed % 2 ? &slow : &fast, seed % 2 ? &fast : &slow);
        queue_app_work(app_stream, random_below(&random, 20 * MS));
        for (int calls = 0; live && !kpick_winner(op, NULL) && calls < 20000; calls++) {
            if (random_below(&random, 4) == 0)
                queue_app_work(app_stream, 300 * US);
            assert_ok(kpick_call(op, NULL, NULL));
            driver->spend(random_below(&random, 1 * MS));
        }
        if (!live)
            assert_ok(kpick_tune(op, NULL, NULL));
        const char *winner = kpick_winner(op, NULL);
        if (!winner || strcmp(winner, "fast") != 0)
            fail_msg("seed %d picked %s", (int)seed, winner ? winner : "nothing");
    }
}

TEST(tuning_by_events_survives_disturbance)
{
    race_under_disturbance(by_events, false);
}

TEST(tuning_by_wall_clock_survives_disturbance)
{
    race_under_disturbance(by_wall, false);
}

TEST(live_trials_by_events_survive_disturbance)
{
    race_under_disturbance(by_events, true);
}

TEST(live_trials_by_wall_clock_survive_disturbance)
{
    race_under_disturbance(by_wall, true);
}

TEST(earlier_work_is_charged_to_nobody)
{
    for (int wall = 0; wall < 2; wall++) {
        SLOW_AND_FAST;
        kpick_op *op = create_pair(wall ? by_wall : by_events, &slow, &fast);
        for (int calls = 0; calls < 100; calls++) {
            queue_app_work(app_stream, 5 * MS);
            assert_ok(kpick_call(op, NULL, NULL));
            driver->spend(4 * MS);
        }
        assert_winner(op, "fast");
        assert_in_range(evidence_of(op, "fast").estimate_ns, 19 * US, 26 * US);
        kpick_op_destroy(op);
    }
}

TEST(live_trials_do_not_block_and_keep_few_events)
{
    enum { CALLS = 10000 };
    SLOW_AND_FAST;
    kpick_op *op = create_pair((kpick_policy){.active_trials = CALLS}, &slow, &fast);
    queue_app_work(app_stream, 1000 * MS);
    for (int calls = 0; calls < CALLS; calls++)
        assert_ok(kpick_call(op, NULL, NULL));
    assert_int_equal(slow.launches + fast.launches, CALLS);
    assert_int_equal(driver->counts().waits, 0);
    assert_in_range(driver->now_ns(NULL), 0, 100 * MS);
    assert_in_range(driver->counts().live_events, 2, 1024);
}

TEST(a_locked_in_call_only_launches)
{
    for (int wall = 0; wall < 2; wall++) {
        SLOW_AND_FAST;
        kpick_op *op = create_pair(wall ? by_wall : by_events, &slow, &fast);
        call_until_final(op, NULL);
        kpick_plan *plan;
        assert_ok(kpick_plan_get(op, NULL, &plan));
        simulated_counts before = driver->counts();
        long fast_before = fast.launches;
        for (int calls = 0; calls < 100; calls++) {
            assert_ok(kpick_call(op, NULL, NULL));
            assert_ok(kpick_plan_call(plan, NULL));
            assert_ok(kpick_plan_call_on(plan, NULL, app_stream));
        }
        assert_int_equal(fast.launches - fast_before, 300);
        assert_int_equal(driver->counts().event_calls, before.event_calls);
        assert_int_equal(driver->counts().waits, before.waits);
        kpick_op_destroy(op);
    }
}

TEST(the_stream_may_differ_per_call)
{
    SLOW_AND_FAST;
    kpick_op *op = create_pair(by_events, &slow, &fast);
    void *streams[] = {driver->create_stream(0, false), driver->create_stream(0, true)};
    queue_app_work(app_stream, 10000 * MS);
    for (int calls = 0; calls < 200; calls++) {
        slow.last_stream = fast.last_stream = NULL;
        assert_ok(kpick_call_on(op, NULL, NULL, streams[calls % 2]));
        assert_ptr_equal(slow.last_stream ? slow.last_stream : fast.last_stream,
                         streams[calls % 2]);
        driver->spend(100 * US);
    }
    assert_winner(op, "fast");
    assert_ok(kpick_rerace(op, NULL));
    assert_ok(kpick_tune_on(op, NULL, NULL, streams[1]));
    assert_winner(op, "fast");
    assert_in_range(driver->now_ns(NULL), 0, 1000 * MS);
    driver->destroy_stream(streams[0]);
    driver->destroy_stream(streams[1]);
}

static int work_on_host(void *args, const kpick_launch *launch)
{
    (void)args;
    driver->spend(*(const uint64_t *)launch->user);
    return 0;
}

/* By events the host impl would look free, and by an unsynchronised clock the kernel would. */
TEST(a_host_impl_races_a_kernel_by_wall_clock)
{
    uint64_t host_costs[] = {30 * US, 1 * MS};
    for (size_t i = 0; i < 2; i++) {
        test_kernel kernel = {.name = "kernel", .cost_ns = 200 * US};
        kpick_op *op = create_op(device, "op", by_events);
        add_kernel(op, &kernel);
        kpick_impl_desc host = {sizeof host, "host", .run = work_on_host, .user = &host_costs[i],
                                .arch = KPICK_ARCH_CPU};
        assert_ok(kpick_op_add(op, &host));
        call_until_final(op, NULL);
        assert_winner(op, i == 0 ? "host" : "kernel");
        assert_clock(op, "synchronised wall");
        kpick_op_destroy(op);
    }
}

TEST(a_flush_comes_before_each_trial_and_is_not_timed)
{
    for (int wall = 0; wall < 2; wall++) {
        SLOW_AND_FAST;
        long flushes_before = driver->counts().flushes;
        kpick_policy policy = {
            .clock = wall, .flags = KPICK_POLICY_FLUSH_CACHES, .active_trials = 5};
        kpick_op *op = create_pair(policy, &slow, &fast);
        assert_ok(kpick_tune(op, NULL, NULL));
        assert_ok(kpick_call(op, NULL, NULL));
        assert_int_equal(driver->counts().flushes - flushes_before, 10);
        assert_in_range(evidence_of(op, "fast").estimate_ns, 20 * US, 26 * US);
        kpick_op_destroy(op);
    }
}

TEST(waits_share_one_event)
{
    SLOW_AND_FAST;
    assert_ok(kpick_tune(create_pair(by_wall, &slow, &fast), NULL, NULL));
    assert_int_equal(driver->counts().created_events, 1);
    /* From ROCm 6 only an event with timing on can be polled safely. */
    assert_int_equal(driver->counts().untimed_records > 0, is_cuda || driver_version < 60000000);
}

TEST(only_trials_are_marked_and_only_when_asked)
{
    const simulated_range_log *ranges = simulated_symbol("libroctx64.so.4", "simulated_ranges");
    Dl_info profiler;
    assert_true(ranges && dladdr(ranges, &profiler));
    setenv("NVTX_INJECTION64_PATH", profiler.dli_fname, 1);

    SLOW_AND_FAST;
    kpick_op *op = create_pair(by_events, &slow, &fast);
    call_until_final(op, NULL);
    assert_int_equal(ranges->pushed, 0);
    kpick_op_destroy(op);

    op = create_pair((kpick_policy){.flags = KPICK_POLICY_MARK_TRIALS, .active_trials = 4}, &slow,
                     &fast);
    for (int calls = 0; calls < 50; calls++) {
        assert_ok(kpick_call(op, NULL, NULL));
        driver->spend(1 * MS);
    }
    assert_int_equal(ranges->pushed, 8);
    assert_int_equal(ranges->open, 0);
    assert_contains(ranges->last_label, "kpick");
}

TEST(two_devices_decide_apart)
{
    kpick_device *other = adopt(1, NULL);
    SLOW_AND_FAST;
    test_kernel fastest = {.name = "fastest", .cost_ns = 2 * US};
    kpick_op *ops[] = {create_pair(by_events, &slow, &fast), create_op(other, "op", by_events)};
    kpick_device_close(other);
    add_kernel(ops[1], &slow);
    add_kernel(ops[1], &fastest);
    for (int calls = 0; calls < 400; calls++) {
        assert_ok(kpick_call(ops[calls % 2], NULL, NULL));
        assert_int_equal(driver->current_device(), 1);
        driver->spend(100 * US);
    }
    assert_winner(ops[0], "fast");
    assert_winner(ops[1], "fastest");
}

enum { THREADS = 4, CALLS_PER_THREAD = 500 };

/* Gives NULL if all went well. */
static void *call_on_own_stream(void *op)
{
    void *stream = driver->create_stream(0, false);
    int device_before = driver->current_device();
    bool is_sound = true;
    for (int calls = 0; calls < CALLS_PER_THREAD; calls++) {
        is_sound &= kpick_call_on(op, NULL, NULL, stream) == KPICK_OK;
        if (calls % 8 == 0)
            is_sound &= kpick_device_wait(device, stream, 0) == KPICK_OK;
    }
    is_sound &= driver->current_device() == device_before;
    driver->destroy_stream(stream);
    return is_sound ? NULL : op;
}

/* Threads move each other's virtual clock, so no winner is asserted. */
TEST(threads_share_an_op_and_its_events)
{
    SLOW_AND_FAST;
    kpick_policy policy = {.rerace_after_calls = 20, .flags = KPICK_POLICY_FLUSH_CACHES};
    kpick_op *op = create_pair(policy, &slow, &fast);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, call_on_own_stream, op), 0);
    size_t failures = 0;
    for (size_t i = 0; i < THREADS; i++) {
        void *failure;
        failures += pthread_join(threads[i], &failure) != 0 || failure;
    }
    assert_int_equal(failures, 0);
    assert_int_equal(slow.launches + fast.launches, THREADS * CALLS_PER_THREAD);
    assert_non_null(kpick_winner(op, NULL));
    driver->spend(1000 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(each_clock_measures_the_kernel),
        DRIVER_TEST(tuning_by_events_survives_disturbance),
        DRIVER_TEST(tuning_by_wall_clock_survives_disturbance),
        DRIVER_TEST(live_trials_by_events_survive_disturbance),
        DRIVER_TEST(live_trials_by_wall_clock_survive_disturbance),
        DRIVER_TEST(earlier_work_is_charged_to_nobody),
        DRIVER_TEST(live_trials_do_not_block_and_keep_few_events),
        DRIVER_TEST(a_locked_in_call_only_launches),
        DRIVER_TEST(the_stream_may_differ_per_call),
        DRIVER_TEST(a_host_impl_races_a_kernel_by_wall_clock),
        DRIVER_TEST(a_flush_comes_before_each_trial_and_is_not_timed),
        DRIVER_TEST(waits_share_one_event),
        DRIVER_TEST(only_trials_are_marked_and_only_when_asked),
        DRIVER_TEST(two_devices_decide_apart),
        DRIVER_TEST(threads_share_an_op_and_its_events),
    };
    return run_on_each_driver(tests, COUNT_OF(tests));
}
