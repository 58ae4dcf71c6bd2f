/* Ops on a device, whatever its arch. */
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_device.h"

static fake_device device;

static rig *pair(rig_options options, double event_resolution_ns)
{
    rig *world = fake_device_open(&device, options, event_resolution_ns);
    fake_device_add(world, "slow", 1e6, 0);
    fake_device_add(world, "fast", 1e5, 0);
    return world;
}

static void decide_with_drains(rig *world)
{
    for (int i = 0; i < 2000 && !kpick_winner(world->op, NULL); i++) {
        rig_call(world, 1);
        fake_device_drain(&device);
    }
}

static int driver_calls(void)
{
    return device.timers_started + device.polls + device.waits + device.flushes + device.ranges;
}

TEST(live_trials_never_wait_and_a_locked_in_call_uses_no_events)
{
    rig *world = pair((rig_options){0}, 500);
    long x = 0;
    for (int i = 0; i < 100; i++)
        assert_ok(kpick_call(world->op, NULL, &x));
    assert_int_equal(x, 100);
    assert_int_equal(device.timers_started, 4);
    decide_with_drains(world);
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_string_equal(rig_decision(world).clock, "events");
    assert_float_equal(rig_decision(world).estimate_ns, 1e5, 0);
    assert_int_equal(device.waits, 0);

    int before = driver_calls();
    long reads = world->clock_reads;
    rig_call(world, 1000);
    assert_int_equal(driver_calls(), before);
    assert_int_equal(world->clock_reads, reads);
    fake_device_close(&device);
}

TEST(exact_counts_hold_while_samples_are_out)
{
    rig *world = pair((rig_options){0}, 500);
    rig_set_policy(world, (kpick_policy){.warmup_trials = 1, .active_trials = 3});
    rig_call(world, 8);
    assert_int_equal(device.timers_started, 8);
    assert_int_equal(world->impls[0].runs, 4);
    fake_device_drain(&device);
    rig_call(world, 20);
    assert_int_equal(world->impls[0].runs, 4);
    assert_winner(world, "fast");
    fake_device_close(&device);
}

TEST(earlier_work_and_the_flush_are_charged_to_nobody_by_either_clock)
{
    for (int mode = 0; mode < 4; mode++) {
        bool by_wall = mode % 2;
        rig *world = pair((rig_options){0}, 500);
        rig_set_policy(
            world, (kpick_policy){.clock = by_wall ? KPICK_CLOCK_WALL : 0,
                                  .flags = KPICK_POLICY_FLUSH_CACHES | KPICK_POLICY_MARK_TRIALS});
        while (!kpick_winner(world->op, NULL)) {
            device.busy_until_ns = world->now_ns + 3e7;
            assert_ok((mode / 2 ? kpick_tune : kpick_call)(world->op, NULL, NULL));
            fake_device_drain(&device);
        }
        kpick_decision decision = rig_decision(world);
        assert_string_equal(decision.clock, by_wall ? "synchronised wall" : "events");
        assert_float_equal(decision.estimate_ns, 1e5, 0);
        assert_int_equal(device.flushes, decision.sample_count);
        assert_int_equal(device.ranges, decision.sample_count);
        assert_contains(device.label, "kpick trial: op {} ");
        fake_device_close(&device);
    }
}

TEST(a_host_impl_or_a_lack_of_events_puts_all_on_the_wall_clock)
{
    rig *world = pair((rig_options){0}, 0);
    rig_decide(world);
    assert_string_equal(rig_decision(world).clock, "synchronised wall");
    fake_device_close(&device);

    world = pair((rig_options){0}, 500);
    device.launch_ns = 450e3;
    assert_ok(rig_try_add(world, "another arch", 1, 0, KPICK_ARCH_HIP));
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_winner(world, "fast");
    assert_ok(rig_try_add(world, "host", 2e5, 0, KPICK_ARCH_CPU));
    int started = device.timers_started;
    rig_decide(world);
    assert_decided(world, "host", KPICK_CLEAR);
    assert_string_equal(rig_decision(world).clock, "synchronised wall");
    assert_int_equal(device.timers_started, started);
    assert_int_equal(rig_evidence(world, "another arch").state, KPICK_STATE_UNSUPPORTED);
    fake_device_close(&device);
}

TEST(tuning_batches_kernels_too_short_for_the_events)
{
    rig *world = pair((rig_options){0}, 500);
    world->impls[0].cost_ns = 2200;
    world->impls[1].cost_ns = 2000;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_float_equal(rig_decision(world).estimate_ns, 2000, 20);
    fake_device_close(&device);
}

TEST(zero_from_a_device_is_impossible)
{
    rig *world = pair((rig_options){0}, 500);
    device.reads_zero = true;
    decide_with_drains(world);
    assert_int_equal(kpick_verdict_of(world->op, NULL), KPICK_PROVISIONAL);
    assert_int_equal(rig_evidence(world, "fast").samples, 0);
    assert_true(rig_evidence(world, "fast").impossible > 0);
    fake_device_close(&device);
}

TEST(each_call_can_name_its_stream)
{
    rig *world = pair((rig_options){0}, 500);
    kpick_plan *plan, *serve_only;
    assert_ok(kpick_plan_get(world->op, NULL, &plan));
    assert_ok(kpick_plan_get_serve_only(world->op, NULL, &serve_only));
    char streams[4];
    for (int decided = 0; decided < 2; decided++) {
        assert_ok(kpick_call_on(world->op, NULL, NULL, &streams[0]));
        assert_ptr_equal(device.last_stream, &streams[0]);
        assert_ok(kpick_plan_call(plan, NULL));
        assert_ptr_equal(device.last_stream, &device);
        assert_ok(kpick_plan_call_on(plan, NULL, &streams[1]));
        assert_ptr_equal(device.last_stream, &streams[1]);
        assert_ok(kpick_plan_call(serve_only, NULL));
        assert_ptr_equal(device.last_stream, &device);
        assert_ok(kpick_plan_call_on(serve_only, NULL, &streams[2]));
        assert_ptr_equal(device.last_stream, &streams[2]);
        assert_ok(kpick_tune_on(world->op, NULL, NULL, &streams[3]));
        assert_ptr_equal(device.last_stream, &streams[decided ? 2 : 3]);
    }

    kpick_op *on_cpu, *found;
    assert_ok(kpick_op_create(world->context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "op"},
                              &on_cpu));
    assert_refused(kpick_call_on(on_cpu, NULL, NULL, streams), KPICK_ERROR_INVALID, "no streams");
    assert_ok(kpick_op_find_on(world->context, &device.base, "op", &found));
    assert_ptr_equal(found, world->op);
    fake_device_close(&device);
}

TEST(a_capture_gets_no_trial_and_no_unsafe_impl)
{
    rig *world = fake_device_open(&device, (rig_options){0}, 500);
    fake_impl *slow = fake_device_add(world, "slow", 1e7, 0);
    fake_impl *usual = fake_device_add(world, "usual", 5e6, KPICK_IMPL_DEFAULT);
    fake_impl *safe = fake_device_add(world, "safe", 1e6, 0);
    fake_impl *unsafe = fake_device_add(world, "unsafe", 1e5, KPICK_IMPL_UNSAFE_TO_CAPTURE);
    for (int stage = 0; stage < 3; stage++) {
        const fake_impl *expected = stage == 0 ? usual : safe;
        long runs = expected->runs, all_runs = world->runs;
        int before = driver_calls();
        device.kind = STREAM_CAPTURING;
        rig_call(world, 10);
        assert_refused(kpick_tune(world->op, NULL, NULL), KPICK_ERROR_INVALID, "captured");
        assert_int_equal(expected->runs, runs + 10);
        assert_int_equal(world->runs, all_runs + 10);
        assert_int_equal(driver_calls(), before);

        device.kind = STREAM_LIVE;
        for (int i = 0; i < (stage == 0 ? 14 : 100); i++) {
            rig_call(world, 1);
            fake_device_drain(&device);
        }
    }
    assert_winner(world, unsafe->name);
    device.kind = STREAM_CAPTURING;
    slow->code = usual->code = safe->code = KPICK_DECLINE;
    assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DECLINED, "cannot be captured");
    fake_device_close(&device);
}

TEST(a_stream_that_cannot_be_waited_for_races_only_by_events)
{
    for (int by_wall = 0; by_wall < 2; by_wall++) {
        rig *world = pair((rig_options){0}, by_wall ? 0 : 500);
        device.kind = STREAM_DEFERRED;
        decide_with_drains(world);
        assert_int_equal(kpick_verdict_of(world->op, NULL),
                         by_wall ? KPICK_UNDECIDED : KPICK_CLEAR);
        fake_device_close(&device);
    }
}

TEST(trials_that_are_out_are_bounded_and_calls_go_on)
{
    for (int pool = 0; pool <= 200; pool += 100) {
        rig *world = pair((rig_options){.rank = 1}, 500);
        device.timers_left = pool;
        long x = 0;
        for (int64_t shape = 0; shape < 200; shape++)
            assert_ok(kpick_call(world->op, &shape, &x));
        assert_int_equal(x, 200);
        assert_int_equal(device.waits, 0);
        assert_int_equal(device.timers_held, pool < 128 ? pool : 128);
        fake_device_drain(&device);
        assert_ok(kpick_call(world->op, (int64_t[]){-1}, NULL));
        assert_int_equal(device.timers_held, pool > 0);
        fake_device_close(&device);
    }
}

TEST(a_kernel_that_never_ends_is_named_and_only_it_is_blamed)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        rig *world = pair((rig_options){.seed = seed}, 500);
        fake_device_add(world, "endless", INFINITY, 0);
        rig_set_policy(world, (kpick_policy){.clock = seed % 2, .timeout_ns = 1});
        kpick_status status = KPICK_OK;
        for (long i = 0; i < 1000000 && status == KPICK_OK; i++) {
            status = (seed / 2 % 2 ? kpick_tune : kpick_call)(world->op, NULL, NULL);
            rig_work(world, 1e8);
        }
        assert_refused(status, KPICK_ERROR_TIMEOUT, "impl \"endless\" timed out");
        assert_refused(kpick_tune(world->op, NULL, NULL), KPICK_ERROR_TIMEOUT, "earlier work");

        device.busy_until_ns = 0;
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_decided(world, "fast", KPICK_CLEAR);
        assert_int_equal(rig_evidence(world, "slow").state, KPICK_STATE_SLOWER);
        assert_int_equal(rig_evidence(world, "endless").state, KPICK_STATE_FAILED);
        fake_device_close(&device);
    }
}

TEST(calls_do_not_fill_the_queue_behind_a_kernel_that_never_ends)
{
    rig *world = pair((rig_options){0}, 500);
    world->impls[0].cost_ns = world->impls[1].cost_ns = INFINITY;
    rig_set_policy(world, (kpick_policy){.first_run_timeout_ns = 50000000});
    kpick_status status = KPICK_OK;
    while (status == KPICK_OK)
        status = kpick_call(world->op, NULL, NULL);
    assert_refused(status, KPICK_ERROR_TIMEOUT, "timed out");
    assert_in_range(world->runs, 2, 201);
    fake_device_close(&device);
}

static int prepare_on_device(const int64_t *shape, void *user, void **prepared)
{
    (void)shape;
    assert_int_not_equal(device.kind, STREAM_CAPTURING);
    *prepared = user;
    return device.broken ? 700 : 0;
}

static int run_prepared(void *args, const kpick_launch *launch)
{
    (void)args;
    fake_device_launch(launch->state);
    return 0;
}

TEST(a_prepare_hook_keeps_out_of_captures_and_is_not_blamed_for_a_lost_device)
{
    rig *world = fake_device_open(&device, (rig_options){0}, 500);
    fake_impl kernel = {world, .cost_ns = 1e5};
    for (int i = 0; i < 2; i++)
        assert_ok(kpick_op_add(world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), i ? "b" : "a",
                                                             .run = run_prepared, .user = &kernel,
                                                             .prepare = prepare_on_device}));
    device.kind = STREAM_CAPTURING;
    assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DECLINED, "tune first");
    device.kind = STREAM_LIVE;
    rig_call(world, 1);
    device.kind = STREAM_CAPTURING;
    rig_call(world, 3);

    device.kind = STREAM_LIVE;
    fake_device_drain(&device);
    rig_set_policy(world, (kpick_policy){.clock = KPICK_CLOCK_WALL});
    device.broken = true;
    assert_int_equal(kpick_tune(world->op, NULL, NULL), KPICK_ERROR_DEVICE_LOST);
    assert_int_equal(rig_evidence(world, "a").failure_code + rig_evidence(world, "b").failure_code,
                     0);
    fake_device_close(&device);
}

TEST(a_failure_in_a_broken_capture_does_not_cost_the_winner_its_place)
{
    rig *world = pair((rig_options){0}, 500);
    decide_with_drains(world);
    device.kind = STREAM_CAPTURING;
    world->impls[1].code = 901;
    assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_IMPL_FAILED, "901");
    assert_decided(world, "fast", KPICK_CLEAR);
    fake_device_close(&device);
}

TEST(a_sticky_error_marks_the_device_and_blames_no_impl)
{
    for (int mode = 0; mode < 4; mode++) {
        rig *world = pair((rig_options){0}, 500);
        rig_set_policy(world, (kpick_policy){.clock = mode == 1});
        if (mode == 3)
            decide_with_drains(world);
        rig_call(world, 3);
        device.broken = true;
        assert_refused((mode == 2 ? kpick_tune : kpick_call)(world->op, NULL, NULL),
                       KPICK_ERROR_DEVICE_LOST, "cuda:0 (fake) is lost: an illegal address");
        long runs = world->runs;
        assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DEVICE_LOST, "illegal");
        assert_int_equal(world->runs, runs);
        assert_int_equal(rig_evidence(world, "fast").failure_code, 0);
        assert_int_equal(rig_evidence(world, "slow").failure_code, 0);
        fake_device_close(&device);
    }
}

TEST(impls_decline_and_fail_as_on_the_cpu)
{
    rig *world = pair((rig_options){0}, 500);
    fake_device_add(world, "picky", 1, 0)->code = KPICK_DECLINE;
    fake_device_add(world, "broken", 1, 0)->code = 701;
    long x = 0;
    for (int i = 0; i < 200; i++) {
        if (kpick_call(world->op, NULL, &x) != KPICK_OK)
            assert_int_equal(kpick_last_impl_code(), 701);
        fake_device_drain(&device);
    }
    assert_int_equal(x, 199);
    assert_winner(world, "fast");
    fake_device_close(&device);
}

TEST(the_watch_finds_drift_by_either_clock)
{
    for (uint32_t clock = 0; clock < 2; clock++) {
        rig *world = pair((rig_options){0}, 500);
        rig_set_policy(world, (kpick_policy){.clock = clock, .watch_every = 4});
        decide_with_drains(world);
        for (int i = 0; i < 2000; i++) {
            assert_int_equal(rig_decision(world).races == 1 || i > 1000, true);
            world->impls[1].cost_ns = i < 1000 ? 1e5 : 1e7;
            rig_call(world, 1);
            fake_device_drain(&device);
        }
        assert_decided(world, "slow", KPICK_CLEAR);
        fake_device_close(&device);
    }
}

TEST(each_way_of_timing_is_cached_apart)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    const kpick_policy policies[] = {
        {0}, {.clock = KPICK_CLOCK_WALL}, {.flags = KPICK_POLICY_FLUSH_CACHES}};
    for (int warm = 0; warm < 2; warm++) {
        rig *world = pair((rig_options){.cache_path = path}, 500);
        for (size_t i = 0; i < COUNT_OF(policies); i++) {
            rig_set_policy(world, policies[i]);
            assert_ok(kpick_tune(world->op, NULL, NULL));
            assert_int_equal(rig_decision(world).source,
                             warm ? KPICK_SOURCE_CACHED : KPICK_SOURCE_RACED);
            assert_int_equal(rig_decision(world).races, warm ? 0 : i + 1);
        }
        fake_device_close(&device);
    }
    unlink(path);
}

TEST(a_forked_child_leaves_the_device_alone)
{
    rig *world = pair((rig_options){0}, 500);
    rig_call(world, 3);
    pid_t child = fork();
    if (child == 0) {
        bool refused = kpick_call(world->op, NULL, NULL) == KPICK_ERROR_DEVICE_LOST;
        rig_close(world);
        _exit(refused && device.timers_held == 3 && !device.destroyed ? 0 : 1);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    fake_device_close(&device);
}

TEST(devices_are_opened_by_name)
{
    static const char *const malformed[] = {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "CUDA", ":0"};
    kpick_device *opened;
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_refused(kpick_device_open(malformed[i], &opened), KPICK_ERROR_INVALID, "cuda:1");
    assert_refused(kpick_device_open("cpu:1", &opened), KPICK_ERROR_ABSENT, "no cpu:1");

    assert_ok(kpick_device_open("cpu", &opened));
    assert_int_equal(kpick_device_describe(opened)->arch, KPICK_ARCH_CPU);
    rig *world = rig_open((rig_options){.device = opened});
    assert_ok(kpick_device_wait(opened, NULL, 0));
    kpick_device_close(opened);
    rig_add(world, "slow", 2000);
    rig_add(world, "fast", 1000);
    rig_decide(world);
    assert_string_equal(rig_decision(world).clock, "wall");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_trials_never_wait_and_a_locked_in_call_uses_no_events),
        cmocka_unit_test(exact_counts_hold_while_samples_are_out),
        cmocka_unit_test(earlier_work_and_the_flush_are_charged_to_nobody_by_either_clock),
        cmocka_unit_test(a_host_impl_or_a_lack_of_events_puts_all_on_the_wall_clock),
        cmocka_unit_test(tuning_batches_kernels_too_short_for_the_events),
        cmocka_unit_test(zero_from_a_device_is_impossible),
        cmocka_unit_test(each_call_can_name_its_stream),
        cmocka_unit_test(a_capture_gets_no_trial_and_no_unsafe_impl),
        cmocka_unit_test(a_stream_that_cannot_be_waited_for_races_only_by_events),
        cmocka_unit_test(trials_that_are_out_are_bounded_and_calls_go_on),
        cmocka_unit_test(a_kernel_that_never_ends_is_named_and_only_it_is_blamed),
        cmocka_unit_test(calls_do_not_fill_the_queue_behind_a_kernel_that_never_ends),
        cmocka_unit_test(a_prepare_hook_keeps_out_of_captures_and_is_not_blamed_for_a_lost_device),
        cmocka_unit_test(a_failure_in_a_broken_capture_does_not_cost_the_winner_its_place),
        cmocka_unit_test(a_sticky_error_marks_the_device_and_blames_no_impl),
        cmocka_unit_test(impls_decline_and_fail_as_on_the_cpu),
        cmocka_unit_test(the_watch_finds_drift_by_either_clock),
        cmocka_unit_test(each_way_of_timing_is_cached_apart),
        cmocka_unit_test(a_forked_child_leaves_the_device_alone),
        cmocka_unit_test(devices_are_opened_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
