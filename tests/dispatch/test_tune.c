/* Startup mode. */
#include "support/rig.h"

static rig *pair(rig_options options, double slow_ns, double fast_ns)
{
    rig *world = rig_open(options);
    rig_add(world, "slow", slow_ns);
    rig_add(world, "fast", fast_ns);
    return world;
}

TEST(tuning_decides_now_and_only_once)
{
    rig *world = pair((rig_options){0}, 2000, 1000);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    long runs = world->runs;
    assert_in_range(runs, 14, 30);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_int_equal(world->runs, runs);
    rig_close(world);
}

TEST(tuning_takes_over_from_a_live_race)
{
    rig *world = pair((rig_options){0}, 2000, 1000);
    rig_call(world, 5);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_false(rig_decision(world).racing);
    rig_close(world);
}

TEST(runs_shorter_than_a_clock_reading_are_batched)
{
    rig *world = pair((rig_options){0}, 22, 20);
    world->read_ns = 100;
    world->tick_ns = 10;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_float_equal(rig_decision(world).estimate_ns, 20, 0.3);
    rig_close(world);
}

TEST(a_clock_that_ticks_once_a_millisecond_still_ranks)
{
    static const double costs_ns[][2] = {{200, 100},   {6e4, 5e4},     {1e6, 1e5},
                                         {9e5, 7.5e5}, {1.4e6, 1.2e6}, {3.7e6, 3.2e6}};
    for (size_t i = 0; i < COUNT_OF(costs_ns); i++) {
        for (uint64_t seed = 0; seed < (i ? 20U : 1U); seed++) {
            rig *world = pair((rig_options){.seed = seed}, costs_ns[i][0], costs_ns[i][1]);
            world->tick_ns = 1e6;
            rig_work(world, 49999.0 * (double)seed);
            assert_ok(kpick_tune(world->op, NULL, NULL));
            assert_decided(world, "fast", KPICK_CLEAR);
            assert_float_equal(rig_decision(world).estimate_ns / costs_ns[i][1], 1, 0.02);
            rig_close(world);
        }
    }
}

TEST(a_clock_that_never_moves_gives_a_provisional_verdict)
{
    rig *world = pair((rig_options){0}, 0, 0);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "slow", KPICK_PROVISIONAL);
    rig_close(world);
}

static void reset_slowly(void *args, const int64_t *shape, void *world)
{
    assert_null(shape);
    *(long *)args = 0;
    rig_work(world, 77777);
}

static void reset_in_5_us(void *args, const int64_t *shape, void *world)
{
    (void)args;
    (void)shape;
    rig_work(world, 5000);
}

TEST(resets_do_not_keep_runs_in_step_with_a_coarse_clock)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        rig *world = pair((rig_options){.seed = seed, .reset = reset_in_5_us}, 20000, 2000);
        world->tick_ns = 1e6;
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_winner(world, "fast");
        rig_close(world);
    }
}

static void insist_on_reset(fake_impl *self)
{
    assert_int_equal(*(long *)self->world->scenario, 0);
    rig_work(self->world, self->cost_ns);
}

TEST(reset_comes_before_every_run_and_is_not_timed)
{
    for (int batched = 0; batched < 2; batched++) {
        rig *world = pair((rig_options){.reset = reset_slowly}, 300, 200);
        long x = 5;
        world->scenario = &x;
        world->read_ns = batched ? 10 : 0;
        world->impls[0].behave = world->impls[1].behave = insist_on_reset;
        assert_ok(kpick_tune(world->op, NULL, &x));
        assert_decided(world, "fast", KPICK_CLEAR);
        assert_float_equal(rig_decision(world).estimate_ns, 200, 10.5);
        assert_int_equal(world->runs > 50, batched);
        assert_int_equal(x, 0);

        assert_ok(kpick_call(world->op, NULL, &x));
        assert_int_equal(x, 1);
        rig_close(world);
    }
}

TEST(exact_counts_hold_when_tuning)
{
    rig *world = pair((rig_options){0}, 3000, 1000);
    rig_set_policy(world, (kpick_policy){.warmup_trials = 2, .active_trials = 3});
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_int_equal(world->impls[0].runs, 5);
    assert_int_equal(world->impls[1].runs, 5);
    rig_close(world);
}

static void wander(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (1 + (double)(self->world->runs * 37 % 101) / 100));
}

TEST(the_budget_ends_a_close_race_and_tuning_again_continues_it)
{
    rig *world = pair((rig_options){0}, 1e6, 1e6);
    world->impls[0].behave = world->impls[1].behave = wander;
    fake_impl *hopeless = rig_add(world, "hopeless", 1e9);
    rig_set_policy(world, (kpick_policy){.tune_budget_ns = 20000000});
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_int_equal(kpick_verdict_of(world->op, NULL), KPICK_PROVISIONAL);
    assert_in_range(world->runs, 36, 48);

    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_int_equal(rig_decision(world).races, 2);
    assert_int_equal(hopeless->runs, 5);
    assert_int_equal(rig_evidence(world, "hopeless").state, KPICK_STATE_SLOWER);
    rig_close(world);
}

static void add_a_rival(fake_impl *self)
{
    if (self->runs == 3)
        rig_add(self->world, "late", 10);
    rig_work(self->world, self->cost_ns);
}

TEST(an_impl_added_meanwhile_joins_the_race)
{
    rig *world = pair((rig_options){0}, 2000, 1000);
    world->impls[0].behave = add_a_rival;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "late", KPICK_CLEAR);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tuning_decides_now_and_only_once),
        cmocka_unit_test(tuning_takes_over_from_a_live_race),
        cmocka_unit_test(runs_shorter_than_a_clock_reading_are_batched),
        cmocka_unit_test(a_clock_that_ticks_once_a_millisecond_still_ranks),
        cmocka_unit_test(a_clock_that_never_moves_gives_a_provisional_verdict),
        cmocka_unit_test(resets_do_not_keep_runs_in_step_with_a_coarse_clock),
        cmocka_unit_test(reset_comes_before_every_run_and_is_not_timed),
        cmocka_unit_test(exact_counts_hold_when_tuning),
        cmocka_unit_test(the_budget_ends_a_close_race_and_tuning_again_continues_it),
        cmocka_unit_test(an_impl_added_meanwhile_joins_the_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
