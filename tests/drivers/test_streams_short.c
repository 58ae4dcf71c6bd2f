/* Kernels of a few microseconds, on simulated drivers with a launch cost, a coarse timer, clocks
 * that ramp up and another process's time slices. $KPICK_TEST_SEEDS sets how many of each. */
#include <inttypes.h>

#include "drivers/fixture.h"
#include "support/random.h"

static uint64_t seed_count(void)
{
    const char *text = getenv("KPICK_TEST_SEEDS");
    return text ? strtoull(text, NULL, 10) : 40;
}

static uint64_t between(uint64_t *random, uint64_t least, uint64_t most)
{
    return least + random_below(random, (uint32_t)(most - least + 1));
}

static void start_cold_machine(uint64_t seed)
{
    static const uint64_t steps_ns[] = {500, 512, 1000, 1024};
    uint64_t random = seed;
    simulated_settings settings = {.launch_ns = between(&random, 2 * US, 20 * US)};
    settings.record_ns = between(&random, 0, settings.launch_ns);
    settings.timer_step_ns = steps_ns[between(&random, 0, 3)];
    settings.bytes_per_ns = between(&random, 200, 4000);
    settings.ramp_ns = between(&random, 1 * MS, 60 * MS);
    settings.slice_ns = seed % 4 ? between(&random, 500 * US, 3 * MS) : 0;
    settings.slice_phase_ns = between(&random, 0, 6 * MS);
    configure_driver(settings);
    driver->spend(1000 * MS);
    replace_context(seed);
}

static bool is_final(kpick_op *op)
{
    kpick_verdict verdict = kpick_verdict_of(op, NULL);
    return verdict == KPICK_CLEAR || verdict == KPICK_TIE;
}

/* The pauses let the stream run dry. Stops at the first verdict of any kind. */
static void call_until_decided(kpick_op *op, uint64_t seed)
{
    for (int calls = 0; calls < 5000 && kpick_verdict_of(op, NULL) == KPICK_UNDECIDED; calls++) {
        assert_ok(kpick_call(op, NULL, NULL));
        driver->spend(between(&seed, 0, 400 * US));
    }
}

/* Gives whether `better` won, and fails unless the first verdict was final. */
static bool wins(uint64_t seed, bool live, test_kernel better, test_kernel worse)
{
    start_cold_machine(seed);
    better.name = "better";
    worse.name = "worse";
    kpick_op *op =
        create_pair((kpick_policy){0}, seed % 2 ? &better : &worse, seed % 2 ? &worse : &better);
    if (live)
        call_until_decided(op, seed);
    else
        assert_ok(kpick_tune(op, NULL, NULL));
    if (!is_final(op))
        fail_msg("seed %" PRIu64 ", %s: %" PRIu64 " ns against %" PRIu64 " ns is %s", seed,
                 live ? "live" : "tuned", better.cost_ns, worse.cost_ns,
                 kpick_verdict_name(kpick_verdict_of(op, NULL)));
    bool has_won = strcmp(kpick_winner(op, NULL), "better") == 0;
    kpick_op_destroy(op);
    return has_won;
}

static uint64_t count_losses(bool live, test_kernel better, test_kernel worse)
{
    uint64_t losses = 0;
    for (uint64_t seed = 1; seed <= seed_count(); seed++)
        losses += !wins(seed, live, better, worse);
    return losses;
}

TEST(tuning_tells_3_us_from_4)
{
    uint64_t losses =
        count_losses(false, (test_kernel){.cost_ns = 3 * US}, (test_kernel){.cost_ns = 4 * US});
    print_message("3 us lost in %" PRIu64 " of %" PRIu64 " seeds\n", losses, seed_count());
    assert_in_range(losses, 0, seed_count() / 100);
}

static void reset_nothing(void *args, const int64_t *shape, void *user)
{
    (void)args, (void)shape, (void)user;
}

TEST(the_default_loses_by_a_microsecond_live_and_with_a_reset_hook)
{
    uint64_t live_losses = 0;
    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        start_cold_machine(seed);
        kpick_op *op;
        kpick_op_desc desc = {sizeof desc, "op", .reset = reset_nothing, .device = device};
        assert_ok(kpick_op_create(context, &desc, &op));
        test_kernel four = {.name = "four", .cost_ns = 4 * US, .flags = KPICK_IMPL_DEFAULT};
        test_kernel three = {.name = "three", .cost_ns = 3 * US};
        add_kernel(op, &four);
        add_kernel(op, &three);
        if (seed % 2) {
            call_until_decided(op, seed);
            live_losses += strcmp(kpick_winner(op, NULL), "three") != 0;
        } else {
            assert_ok(kpick_tune(op, NULL, NULL));
            assert_winner(op, "three");
            assert_true(is_final(op));
        }
        kpick_op_destroy(op);
    }
    /* Live, the two are a step apart, and tie. */
    assert_in_range(live_losses, 0, seed_count() / 20);
}

TEST(much_host_work_is_hidden_once_the_clocks_have_risen)
{
    assert_int_equal(count_losses(false, (test_kernel){.cost_ns = 3 * US, .host_ns = 150 * US},
                                  (test_kernel){.cost_ns = 30 * US}),
                     0);
}

TEST(host_work_is_not_ranked)
{
    for (int live = 0; live < 2; live++)
        assert_int_equal(count_losses(live, (test_kernel){.cost_ns = 60 * US, .host_ns = 16 * US},
                                      (test_kernel){.cost_ns = 70 * US}),
                         0);
}

TEST(ten_times_slower_never_wins)
{
    for (int live = 0; live < 2; live++)
        for (uint64_t cost_ns = 500; cost_ns <= 8 * US; cost_ns *= 4)
            assert_int_equal(count_losses(live,
                                          (test_kernel){.cost_ns = cost_ns, .host_ns = 40 * US},
                                          (test_kernel){.cost_ns = 10 * cost_ns}),
                             0);
}

TEST(close_kernels_end_final)
{
    for (uint64_t seed = 1; seed <= 4 * seed_count(); seed++) {
        uint64_t random = ~seed, cost_ns = between(&random, 2 * US, 50 * US);
        uint64_t gap_ns = seed % 5 ? between(&random, 0, 3 * US) : 0;
        bool live = seed % 4 != 0;
        bool has_won = wins(seed, live, (test_kernel){.cost_ns = cost_ns},
                            (test_kernel){.cost_ns = cost_ns + gap_ns});
        assert_true(has_won || gap_ns < cost_ns / 25 + (live ? 2 * US : 0));
    }
}

TEST(a_gap_that_single_events_can_see_is_clear)
{
    configure_driver((simulated_settings){.timer_step_ns = 1 * US});
    test_kernel slow = {.name = "slow", .cost_ns = 20 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 2 * US};
    kpick_op *op = create_pair((kpick_policy){0}, &slow, &fast);
    call_until_decided(op, 1);
    assert_int_equal(kpick_verdict_of(op, NULL), KPICK_CLEAR);
}

TEST(tuning_waits_for_the_clocks_to_rise)
{
    for (uint64_t ramp_ns = 20 * MS; ramp_ns <= 320 * MS; ramp_ns *= 4) {
        configure_driver((simulated_settings){.ramp_ns = ramp_ns});
        driver->spend(1000 * MS);
        test_kernel slow = {.name = "slow", .cost_ns = 100 * US};
        test_kernel fast = {.name = "fast", .cost_ns = 50 * US};
        kpick_op *op = create_pair((kpick_policy){0}, &slow, &fast);
        assert_ok(kpick_tune(op, NULL, NULL));
        assert_in_range(evidence_of(op, "fast").estimate_ns, 49 * US, 51 * US);

        /* The device is still warm. */
        uint64_t start_ns = driver->now_ns(NULL);
        assert_ok(kpick_rerace(op, NULL));
        assert_ok(kpick_tune(op, NULL, NULL));
        assert_in_range(driver->now_ns(NULL) - start_ns, 0, 15 * MS);
        kpick_op_destroy(op);
    }
}

static int launch_and_synchronise(void *args, const kpick_launch *launch)
{
    (void)args;
    int (*synchronise)(void *) = (int (*)(void *))kpick_device_function(
        device, is_cuda ? "cuStreamSynchronize" : "hipStreamSynchronize");
    int code = driver->launch("waited for", launch->stream);
    return code ? code : synchronise(launch->stream);
}

TEST(an_impl_that_synchronises_waits_only_for_a_bounded_filler)
{
    for (int live = 0; live < 2; live++) {
        driver->define_kernel(&(simulated_kernel){.name = "waited for", .cost_ns = 20 * US});
        test_kernel slow = {.name = "slow", .cost_ns = 200 * US};
        kpick_op *op = create_op(device, "op", (kpick_policy){0});
        add_kernel(op, &slow);
        assert_ok(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "waits",
                                                      .run = launch_and_synchronise}));
        uint64_t start_ns = driver->now_ns(NULL);
        if (live)
            call_until_decided(op, 1);
        else
            assert_ok(kpick_tune(op, NULL, NULL));
        assert_winner(op, "waits");
        assert_in_range(driver->now_ns(NULL) - start_ns, 0, live ? 20 * MS : 150 * MS);
        kpick_op_destroy(op);
    }
}

static long filler_so_far(void)
{
    simulated_counts counts = driver->counts();
    return counts.filler_ns + counts.cleared_bytes;
}

TEST(a_busy_stream_soon_gets_no_filler)
{
    test_kernel a = {.name = "a", .cost_ns = 100 * US}, b = {.name = "b", .cost_ns = 100 * US};
    kpick_op *op = create_pair((kpick_policy){.active_trials = 60}, &a, &b);
    for (int calls = 0; calls < 40; calls++)
        assert_ok(kpick_call(op, NULL, NULL));
    long before = filler_so_far();
    assert_true(before > 0);
    for (int calls = 0; calls < 80; calls++)
        assert_ok(kpick_call(op, NULL, NULL));
    assert_int_equal(filler_so_far(), before);
    driver->spend(100 * MS);
}

TEST(filling_does_without_its_kernel_and_with_little_memory)
{
    if (!is_cuda)
        configure_driver((simulated_settings){.most_bytes = 40 << 20});
    else
        configure_driver((simulated_settings){.refused_modules = 1});
    kpick_device_close(device);
    device = adopt(0, app_stream);
    test_kernel slow = {.name = "slow", .cost_ns = 4 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 3 * US, .host_ns = 10 * US};
    kpick_op *op = create_pair((kpick_policy){0}, &slow, &fast);
    assert_ok(kpick_tune(op, NULL, NULL));
    assert_winner(op, "fast");
    assert_int_equal(driver->counts().filler_ns, 0);
}

TEST(the_watch_sees_no_drift_on_a_dry_stream)
{
    test_kernel slow = {.name = "slow", .cost_ns = 50 * US};
    test_kernel fast = {.name = "fast", .cost_ns = 20 * US, .host_ns = 60 * US};
    kpick_op *op = create_pair((kpick_policy){.watch_every = 2}, &slow, &fast);
    assert_ok(kpick_tune(op, NULL, NULL));
    long before = slow.launches;
    for (int calls = 0; calls < 1000; calls++)
        assert_ok(kpick_call(op, NULL, NULL));
    assert_int_equal(slow.launches, before);
    driver->spend(1 * MS);
}

static uint64_t cost_of(size_t impl, int64_t size)
{
    static const uint64_t costs_ns[][2] = {{2000, 40}, {4000, 15}, {8000, 6}};
    return costs_ns[impl][0] + costs_ns[impl][1] * (uint64_t)size;
}

static int launch_sized(size_t impl, int64_t size, void *stream)
{
    driver->define_kernel(&(simulated_kernel){.name = "sized", .cost_ns = cost_of(impl, size)});
    return driver->launch("sized", stream);
}

static int run_sized(void *args, const kpick_launch *launch)
{
    (void)args;
    return launch_sized(*(const size_t *)launch->user, launch->shape[0], launch->stream);
}

/* 12 calls and a wait for each of 1,000 sizes. With no op, each size's best kernel is launched. */
static uint64_t time_program(kpick_op *op, uint64_t largest)
{
    uint64_t random = 1, start_ns = driver->now_ns(NULL);
    driver->set_device(0);
    for (int shape = 0; shape < 1000; shape++) {
        int64_t size = (int64_t)between(&random, 1, largest);
        size_t best = size < 80 ? 0 : size < 445 ? 1 : 2;
        for (int calls = 0; calls < 12; calls++)
            assert_ok(op ? (int)kpick_call(op, &size, NULL) : launch_sized(best, size, app_stream));
        assert_ok(kpick_device_wait(device, NULL, 0));
    }
    driver->set_device(1);
    return driver->now_ns(NULL) - start_ns;
}

TEST(a_whole_run_of_short_kernels_costs_little_more_than_an_oracle)
{
    configure_driver(
        (simulated_settings){.launch_ns = 4 * US, .record_ns = 1 * US, .timer_step_ns = 512});
    for (uint64_t largest = 100; largest <= 10000; largest *= 10) {
        static size_t indexes[] = {0, 1, 2};
        kpick_op *op;
        assert_ok(kpick_op_create(
            context, &(kpick_op_desc){sizeof(kpick_op_desc), "op", .rank = 1, .device = device},
            &op));
        for (size_t i = 0; i < 3; i++)
            assert_ok(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), &"abc"[i],
                                                          .run = run_sized, .user = &indexes[i]}));
        double ratio = (double)time_program(op, largest) / (double)time_program(NULL, largest);
        print_message("sizes to %" PRIu64 ": %.3f times an oracle\n", largest, ratio);
        assert_true(ratio < 1.25);
        kpick_op_destroy(op);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(tuning_tells_3_us_from_4),
        DRIVER_TEST(the_default_loses_by_a_microsecond_live_and_with_a_reset_hook),
        DRIVER_TEST(much_host_work_is_hidden_once_the_clocks_have_risen),
        DRIVER_TEST(host_work_is_not_ranked),
        DRIVER_TEST(ten_times_slower_never_wins),
        DRIVER_TEST(close_kernels_end_final),
        DRIVER_TEST(a_gap_that_single_events_can_see_is_clear),
        DRIVER_TEST(tuning_waits_for_the_clocks_to_rise),
        DRIVER_TEST(an_impl_that_synchronises_waits_only_for_a_bounded_filler),
        DRIVER_TEST(a_busy_stream_soon_gets_no_filler),
        DRIVER_TEST(filling_does_without_its_kernel_and_with_little_memory),
        DRIVER_TEST(the_watch_sees_no_drift_on_a_dry_stream),
        DRIVER_TEST(a_whole_run_of_short_kernels_costs_little_more_than_an_oracle),
    };
    return run_on_each_driver(tests, COUNT_OF(tests));
}
