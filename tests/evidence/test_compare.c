/* Paired comparison on fake clocks. */
#include <math.h>
#include <unistd.h>

#include <kpick/measure.h>

#include "dispatch/calibration_floor.h"
#include "dispatch/fake_device.h"
#include "support/random.h"

static kpick_comparison compare(rig *world, kpick_claim claim)
{
    kpick_comparison result = {.struct_size = sizeof result};
    claim.struct_size = sizeof claim;
    assert_ok(kpick_compare(world->op, NULL, NULL, "a", "b", &claim, &result));
    return result;
}

#define assert_answer(result, wanted)                                                              \
    do {                                                                                           \
        kpick_comparison got = result;                                                             \
        if (got.answer != (wanted))                                                                \
            fail_msg("%s", got.summary);                                                           \
    } while (0)

static void assert_covers(kpick_comparison result, double truth)
{
    if (!(result.low <= truth && truth <= result.high))
        fail_msg("the truth is %g; %s", truth, result.summary);
}

static rig *open_pair(rig_options options, double a_ns, double b_ns)
{
    rig *world = rig_open(options);
    rig_add(world, "a", a_ns);
    rig_add(world, "b", b_ns);
    return world;
}

TEST(each_claim_gets_its_answer)
{
    static const struct {
        double a_ns;
        kpick_claim claim;
        kpick_answer answer;
    } cases[] = {
        {200e3, {.at_least = 1.9}, KPICK_HOLDS},      {200e3, {.at_least = 2.1}, KPICK_FAILS},
        {200e3, {.at_least = 2}, KPICK_INCONCLUSIVE}, {50e3, {.at_least = 0.4}, KPICK_HOLDS},
        {103e3, {.within = 0.05}, KPICK_HOLDS},       {107e3, {.within = 0.05}, KPICK_FAILS},
        {96e3, {.within = 0.05}, KPICK_HOLDS},        {94e3, {.within = 0.05}, KPICK_FAILS},
        {90e3, {.budget_ns = 0}, KPICK_FAILS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = open_pair((rig_options){0}, cases[i].a_ns, 100e3);
        kpick_comparison result = compare(world, cases[i].claim);
        assert_answer(result, cases[i].answer);
        assert_covers(result, cases[i].a_ns / 100e3);
        assert_float_equal(result.b_ns, 100e3, 1);
        assert_true(result.elapsed_ns < 1e9 && result.stall_evidence && !result.verified);
        assert_contains(result.summary, "unverified");
        rig_close(world);
    }
}

static void start_slowly(fake_impl *self)
{
    rig_work(self->world, self->runs == 0 ? 5e7 : self->cost_ns);
}

TEST(a_first_call_is_reported_apart_from_the_ratio)
{
    rig *world = open_pair((rig_options){0}, 200e3, 100e3);
    world->impls[1].behave = start_slowly;
    kpick_comparison result = compare(world, (kpick_claim){.at_least = 1.9});
    assert_answer(result, KPICK_HOLDS);
    assert_float_equal(result.a_first_ns, 200e3, 1);
    assert_float_equal(result.b_first_ns, 5e7, 1);
    assert_float_equal(result.b_ns, 100e3, 1);
    rig_close(world);
}

static long spike_period;

static void spike_in_turn(fake_impl *self)
{
    rig_work(self->world,
             self->cost_ns * (self->runs % spike_period ? 1 : 1 + 2 * (double)spike_period));
}

static void spike_at_random(fake_impl *self)
{
    bool spikes = random_below(&self->world->random, (uint32_t)spike_period) == 0;
    rig_work(self->world, self->cost_ns * (spikes ? 1 + 2 * (double)spike_period : 1));
}

/* B is usually twice as fast, and on average takes half as long again. */
TEST(an_impls_own_spikes_are_its_cost)
{
    for (uint64_t seed = 0; seed < 32; seed++) {
        rig *world = open_pair((rig_options){.seed = seed, .no_evidence = seed & 1}, 100e3, 50e3);
        spike_period = seed & 2 ? 4 : 10;
        world->impls[1].behave = seed & 4 ? spike_in_turn : spike_at_random;
        assert_int_not_equal(compare(world, (kpick_claim){.at_least = 1.5}).answer, KPICK_HOLDS);
        assert_answer(compare(world, (kpick_claim){.at_least = 1.2}), KPICK_FAILS);
        rig_close(world);
    }
}

TEST(one_spike_that_would_change_the_answer_is_waited_for)
{
    rig *world = open_pair((rig_options){0}, 100e3, 50e3);
    spike_period = 50;
    world->impls[1].behave = spike_in_turn;
    assert_answer(compare(world, (kpick_claim){.at_least = 1.5}), KPICK_FAILS);
    rig_close(world);
}

static void stall_every_other_run(fake_impl *self)
{
    rig_work(self->world, self->cost_ns);
    rig_stall(self->world, self->runs % 2 ? 1e6 : 0);
}

TEST(stalls_are_taken_off_and_counted)
{
    rig *world = open_pair((rig_options){0}, 150e3, 140e3);
    world->impls[1].behave = stall_every_other_run;
    kpick_comparison result = compare(world, (kpick_claim){.at_least = 1.05});
    assert_answer(result, KPICK_HOLDS);
    assert_float_equal(result.disturbed, 0.25, 0.001);
    rig_close(world);
}

static void slow_down(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (1 + (double)self->world->runs / 200));
}

TEST(drift_favours_neither)
{
    rig *world = open_pair((rig_options){0}, 100e3, 100e3);
    world->impls[0].behave = world->impls[1].behave = slow_down;
    kpick_comparison result = compare(world, (kpick_claim){.within = 0.02});
    assert_answer(result, KPICK_HOLDS);
    assert_covers(result, 1);
    rig_close(world);
}

TEST(nothing_holds_that_the_clock_cannot_show)
{
    rig *world = open_pair((rig_options){0}, 0, 0);
    kpick_comparison result = compare(world, (kpick_claim){.within = 0.5});
    assert_answer(result, KPICK_INCONCLUSIVE);
    assert_contains(result.summary, "the clock does not show");
    assert_true(result.ratio == 0 && isinf(result.high));

    world->impls[0].cost_ns = world->impls[1].cost_ns = 1e6;
    result = compare(world, (kpick_claim){.within = 0.5, .budget_ns = 10000000});
    assert_answer(result, KPICK_INCONCLUSIVE);
    assert_contains(result.summary, "the budget allowed only 3 pairs");
    rig_close(world);
}

TEST(a_coarse_clock_gets_batches_and_a_wider_interval)
{
    rig *world = open_pair((rig_options){0}, 330, 300);
    world->tick_ns = 1000;
    kpick_comparison result = compare(world, (kpick_claim){.at_least = 1.05});
    assert_answer(result, KPICK_HOLDS);
    assert_covers(result, 1.1);
    assert_true(result.high / result.low > 1.02);
    rig_close(world);
}

static bool describe_count(size_t index, void *args, const int64_t *shape, kpick_output *out,
                           void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){.data = args, .columns = 1, .dtype = KPICK_I64, .is_input = true};
    return index == 0;
}

static int skip_the_work(void *args, const kpick_launch *launch)
{
    (void)args;
    rig_work(launch->user, 1e3);
    return 0;
}

TEST(a_wrong_or_failing_impl_cannot_hold_and_decisions_stay)
{
    rig *world = open_pair((rig_options){0}, 200e3, 100e3);
    kpick_impl_desc wrong = {sizeof wrong, "wrong", .run = skip_the_work, .user = world};
    kpick_check check = {sizeof check, "a", .output = describe_count};
    assert_ok(kpick_op_add(world->op, &wrong));
    assert_ok(kpick_op_set_check(world->op, &check));
    long count = 0;
    kpick_comparison result = {.struct_size = sizeof result};
    assert_ok(kpick_compare(world->op, NULL, &count, "a", "b", NULL, &result));
    assert_true(result.answer == KPICK_HOLDS && result.verified);
    assert_ok(kpick_compare(world->op, NULL, &count, "b", "wrong", NULL, &result));
    assert_true(result.answer == KPICK_FAILS && !result.verified);
    assert_contains(result.summary, "\"wrong\" is rejected");
    assert_int_equal(kpick_op_shape_count(world->op), 0);

    assert_ok(kpick_tune(world->op, NULL, &count));
    static const int codes[] = {7, KPICK_DECLINE};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        world->impls[1].code = codes[i];
        assert_ok(kpick_compare(world->op, NULL, &count, "a", "b", NULL, &result));
        assert_answer(result, KPICK_FAILS);
        assert_contains(result.summary, i ? "declined" : "failed with code 7");
        assert_decided(world, "b", KPICK_CLEAR);
    }
    rig_close(world);
}

static struct {
    int prepared, released, resets;
    int64_t shape;
} hooks;

static int prepare_slowly(const int64_t *shape, void *world, void **made)
{
    rig_work(world, 1e9);
    hooks.prepared++;
    hooks.shape = shape[0];
    *made = &hooks;
    return 0;
}

static void release(void *made, void *world)
{
    (void)world;
    hooks.released += made == &hooks;
}

static void reset_slowly(void *args, const int64_t *shape, void *world)
{
    (void)args, (void)shape;
    rig_work(world, 30e3);
    hooks.resets++;
}

static int run_prepared(void *args, const kpick_launch *launch)
{
    (void)args;
    rig_work(launch->user, 50e3);
    return launch->state == &hooks && launch->shape[0] == 5 ? 0 : 1;
}

TEST(hooks_run_outside_the_timed_interval)
{
    rig *world = rig_open((rig_options){.rank = 1, .reset = reset_slowly});
    rig_add(world, "a", 100e3);
    kpick_impl_desc b = {
        sizeof b,          "b", .run = run_prepared, .user = world, .prepare = prepare_slowly,
        .release = release};
    kpick_buckets buckets = {sizeof buckets, .steps = (const int64_t[]){8}};
    assert_ok(kpick_op_add(world->op, &b));
    assert_ok(kpick_op_set_buckets(world->op, &buckets));
    kpick_comparison result = {.struct_size = sizeof result};
    kpick_claim claim = {sizeof claim, .at_least = 1.9, .budget_ns = 100000000};
    assert_ok(kpick_compare(world->op, (const int64_t[]){5}, NULL, "a", "b", &claim, &result));
    assert_answer(result, KPICK_HOLDS);
    assert_covers(result, 2);
    assert_true(hooks.prepared == 1 && hooks.released == 1 && hooks.shape == 8);
    assert_true(hooks.resets > world->runs);
    assert_ok(kpick_compare(world->op, (const int64_t[]){5}, NULL, "b", "b", &claim, &result));
    assert_answer(result, KPICK_FAILS);
    assert_true(hooks.prepared == 2 && hooks.released == 2);
    rig_close(world);
}

TEST(between_resets_a_reading_of_the_clock_is_not_taken_for_work)
{
    static const struct {
        double a_ns, b_ns, at_least;
        kpick_answer answer;
    } cases[] = {{2, 1, 1.5, KPICK_INCONCLUSIVE},
                 {1000, 1, 500, KPICK_INCONCLUSIVE},
                 {1000, 1, 5, KPICK_HOLDS},
                 {400, 200, 1.5, KPICK_HOLDS}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *world = open_pair((rig_options){.reset = reset_slowly}, cases[i].a_ns, cases[i].b_ns);
        world->read_ns = 30;
        kpick_comparison result = compare(world, (kpick_claim){.at_least = cases[i].at_least});
        assert_answer(result, cases[i].answer);
        assert_covers(result, cases[i].a_ns / cases[i].b_ns);
        assert_int_equal(result.below_floor, i == 0);
        rig_close(world);
    }
}

TEST(a_device_is_timed_by_its_events_and_flushed_on_request)
{
    fake_device device;
    rig *world = fake_device_open(&device, (rig_options){0}, 500);
    fake_impl *a = fake_device_add(world, "a", 300e3, 0),
              *b = fake_device_add(world, "b", 100e3, 0);
    kpick_comparison result = compare(world, (kpick_claim){.at_least = 2.8});
    assert_answer(result, KPICK_HOLDS);
    assert_string_equal(result.clock, "events");
    assert_true(!result.flushed && !result.stall_evidence && device.flushes == 0);

    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_FLUSH_CACHES});
    result = compare(world, (kpick_claim){.at_least = 2.8});
    assert_answer(result, KPICK_HOLDS);
    assert_true(result.flushed && device.flushes >= 2 * (int)result.pairs);

    a->cost_ns = b->cost_ns = 2000;
    result = compare(world, (kpick_claim){.within = 2});
    assert_true(result.below_floor && result.answer == KPICK_INCONCLUSIVE);
    assert_contains(result.summary, "below the floor of 25.0 us");

    device.kind = STREAM_CAPTURING;
    assert_refused(kpick_compare(world->op, NULL, NULL, "a", "b", NULL, &result),
                   KPICK_ERROR_INVALID, "captured");
    device.kind = STREAM_LIVE;
    device.broken = true;
    assert_refused(kpick_compare(world->op, NULL, NULL, "a", "b", NULL, &result),
                   KPICK_ERROR_DEVICE_LOST, "illegal address");
    assert_answer(result, KPICK_INCONCLUSIVE);
    fake_device_close(&device);
}

static void end_the_process(fake_impl *self)
{
    (void)self;
    _exit(3);
}

static int states_released;

static int prepare_nothing(const int64_t *shape, void *user, void **state)
{
    (void)shape, (void)user, (void)state;
    return 0;
}

static void count_release(void *state, void *user)
{
    (void)state, (void)user;
    states_released++;
}

static int queue_endless_work(void *args, const kpick_launch *launch)
{
    (void)args;
    ((fake_device *)launch->user)->busy_until_ns = HUGE_VAL;
    return 0;
}

TEST(a_state_is_not_released_under_work_that_timed_out)
{
    fake_device device;
    rig *world = fake_device_open(&device, (rig_options){0}, 500);
    fake_device_add(world, "a", 1e5, 0);
    assert_ok(kpick_op_add(world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "b",
                                                         .run = queue_endless_work, .user = &device,
                                                         .prepare = prepare_nothing,
                                                         .release = count_release}));
    kpick_comparison result = {.struct_size = sizeof result};
    assert_refused(kpick_compare(world->op, NULL, NULL, "a", "b", NULL, &result),
                   KPICK_ERROR_TIMEOUT, "may still be running");
    assert_int_equal(states_released, 0);
    fake_device_close(&device);

    /* kpick_tune leaves even a rejected impl's state to the op. */
    world = fake_device_open(&device, (rig_options){0}, 500);
    fake_device_add(world, "a", 1e5, 0);
    assert_ok(kpick_op_add(
        world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "idle", .run = run_nothing,
                                      .prepare = prepare_nothing, .release = count_release}));
    fake_device_add(world, "endless", HUGE_VAL, 0);
    assert_ok(kpick_op_set_check(
        world->op, &(kpick_check){sizeof(kpick_check), "a", .output = describe_count}));
    assert_refused(kpick_tune(world->op, NULL, &(long){0}), KPICK_ERROR_TIMEOUT, "endless");
    assert_int_equal(rig_evidence(world, "idle").state, KPICK_STATE_REJECTED);
    assert_int_equal(states_released, 0);
    fake_device_close(&device);
    assert_int_equal(states_released, 1);
}

TEST(an_isolated_crash_fails_the_claim)
{
    rig *world = open_pair((rig_options){0}, 200e3, 100e3);
    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_ISOLATE});
    assert_answer(compare(world, (kpick_claim){.at_least = 1.9}), KPICK_HOLDS);
    assert_int_equal(world->runs, 0);
    world->impls[1].behave = end_the_process;
    assert_answer(compare(world, (kpick_claim){.at_least = 1.9}), KPICK_FAILS);
    rig_close(world);
}

static void work_briefly(void *world)
{
    rig_work(world, 10e3);
}

TEST(bad_input_is_refused_and_never_holds)
{
    rig *world = open_pair((rig_options){.rank = 1}, 200e3, 100e3);
    const int64_t shape[] = {3};
    kpick_comparison result = {.struct_size = sizeof result, .answer = KPICK_HOLDS};
    assert_refused(kpick_compare(world->op, shape, NULL, "a", "c", NULL, &result),
                   KPICK_ERROR_NOT_FOUND, "no impl \"c\"; choose from a, b");
    assert_answer(result, KPICK_INCONCLUSIVE);
    assert_contains(result.summary, "no impl \"c\"");
    static const kpick_claim claims[] = {{sizeof *claims, .at_least = -1},
                                         {sizeof *claims, .within = NAN},
                                         {sizeof *claims, .at_least = 2, .within = 0.1},
                                         {.struct_size = 3}};
    for (size_t i = 0; i < COUNT_OF(claims); i++)
        assert_refused(kpick_compare(world->op, shape, NULL, "a", "b", &claims[i], &result),
                       KPICK_ERROR_INVALID, "claim");
    assert_refused(kpick_compare(world->op, NULL, NULL, "a", "b", NULL, &result),
                   KPICK_ERROR_INVALID, "shape is NULL");
    assert_refused(kpick_compare(world->op, shape, NULL, "a", "b", NULL, &(kpick_comparison){0}),
                   KPICK_ERROR_INVALID, "struct_size");
    assert_refused(kpick_compare_functions(NULL, work_briefly, NULL, NULL, NULL, &result),
                   KPICK_ERROR_INVALID, "b is NULL");
    world->impls[1].multiple_of = 2;
    assert_refused(kpick_compare(world->op, shape, NULL, "a", "b", NULL, &result),
                   KPICK_ERROR_UNSUPPORTED, "does not support");
    assert_int_equal(world->runs, 0);
    rig_close(world);

    world = rig_open((rig_options){.flags = KPICK_CONTEXT_FROZEN});
    assert_refused(
        kpick_compare_functions(world->context, work_briefly, work_briefly, world, NULL, &result),
        KPICK_ERROR_INVALID, "frozen");
    assert_int_equal(world->clock_reads, 0);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_claim_gets_its_answer),
        cmocka_unit_test(a_first_call_is_reported_apart_from_the_ratio),
        cmocka_unit_test(an_impls_own_spikes_are_its_cost),
        cmocka_unit_test(one_spike_that_would_change_the_answer_is_waited_for),
        cmocka_unit_test(stalls_are_taken_off_and_counted),
        cmocka_unit_test(drift_favours_neither),
        cmocka_unit_test(nothing_holds_that_the_clock_cannot_show),
        cmocka_unit_test(a_coarse_clock_gets_batches_and_a_wider_interval),
        cmocka_unit_test(a_wrong_or_failing_impl_cannot_hold_and_decisions_stay),
        cmocka_unit_test(hooks_run_outside_the_timed_interval),
        cmocka_unit_test(between_resets_a_reading_of_the_clock_is_not_taken_for_work),
        cmocka_unit_test(a_device_is_timed_by_its_events_and_flushed_on_request),
        cmocka_unit_test(a_state_is_not_released_under_work_that_timed_out),
        cmocka_unit_test(an_isolated_crash_fails_the_claim),
        cmocka_unit_test(bad_input_is_refused_and_never_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
