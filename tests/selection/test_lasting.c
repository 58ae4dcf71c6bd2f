/* A choice stays right: what a short race cannot see is found as calls go on. */
#include <errno.h>

#include "support/random.h"
#include "support/rig.h"

enum { SEEDS = 12 };

/* Gives the mean cost of 20,000 calls that follow these. */
static double settled_ns(rig *world, long calls)
{
    rig_call(world, calls);
    double start_ns = world->now_ns;
    rig_call(world, 20000);
    return (world->now_ns - start_ns) / 20000;
}

static rig *pair(uint64_t seed, double a_ns, void (*behave)(fake_impl *self), double b_ns)
{
    rig *world = rig_open((rig_options){.seed = seed, .no_evidence = seed % 2});
    rig_add(world, "a", a_ns)->behave = behave;
    rig_add(world, "b", b_ns);
    return world;
}

static void assert_ends_with(double a_ns, void (*behave)(fake_impl *self), double b_ns, long calls,
                             const char *winner, double best_ns)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = pair(seed, a_ns, behave, b_ns);
        assert_true(settled_ns(world, calls) < 1.04 * best_ns);
        assert_winner(world, winner);
        rig_close(world);
    }
}

static void compiles_lazily(fake_impl *self)
{
    rig_work(self->world, self->runs < 12 ? 3e7 : self->cost_ns);
}

TEST(an_impl_that_compiles_in_its_first_runs_wins_in_the_end)
{
    assert_ends_with(1e4, compiles_lazily, 1e5, 130000, "a", 1e4);
}

static void defers_work(fake_impl *self)
{
    rig_work(self->world, random_unit(&self->world->random) < 0.1 ? 1.2e7 : self->cost_ns);
}

TEST(an_impl_that_defers_its_work_is_charged_for_it)
{
    assert_ends_with(1e4, defers_work, 1e5, 5000, "b", 1e5);
}

static void defers_for_long(fake_impl *self)
{
    rig_work(self->world, self->runs % 64 == 63 ? 64 * 1.2e6 : self->cost_ns);
}

TEST(so_is_one_that_defers_it_for_longer_than_a_block)
{
    assert_ends_with(1e4, defers_for_long, 1e5, 300000, "b", 1e5);
}

static long first_warm_run;

static void warms_up(fake_impl *self)
{
    static long last_run, in_a_row;
    in_a_row = self->world->runs == last_run + 1 ? in_a_row + 1 : 1;
    last_run = self->world->runs;
    rig_work(self->world, in_a_row < first_warm_run ? 10 * self->cost_ns : self->cost_ns);
}

TEST(an_impl_that_is_fast_only_when_run_in_a_row_wins_in_the_end)
{
    for (first_warm_run = 3; first_warm_run <= 8; first_warm_run += 5)
        assert_ends_with(3e4, warms_up, 1e5, first_warm_run == 3 ? 5000 : 30000, "a", 3e4);
}

static void heavy_third(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (self->world->runs % 3 == 0 ? 30 : 1));
}

TEST(heavy_calls_do_not_leave_the_slower_impl_the_winner)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        rig *world = pair(seed, 1e4, heavy_third, seed % 4 < 2 ? 1e5 : 1.2e4);
        world->impls[1].behave = heavy_third;
        rig_call(world, 6000);
        assert_winner(world, "a");
        rig_close(world);
    }
}

TEST(a_winner_that_slows_and_a_loser_that_quickens_are_both_noticed)
{
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++) {
        rig *world = pair(seed, 1e5, NULL, seed < SEEDS ? 2e5 : 1e6);
        assert_ok(kpick_tune(world->op, NULL, NULL));
        rig_call(world, 1000 * (long)seed);
        world->impls[seed >= SEEDS].cost_ns = seed < SEEDS ? 6e5 : 1e4;
        rig_call(world, seed < SEEDS ? 1500 : 4000);
        assert_decided(world, "b", KPICK_CLEAR);
        rig_close(world);
    }
}

static void jittery(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (0.9 + 0.2 * random_unit(&self->world->random)));
}

static void stalled(fake_impl *self)
{
    jittery(self);
    if (random_unit(&self->world->random) < 0.2)
        rig_stall(self->world, 4e6 * random_unit(&self->world->random));
}

/* Gives how often the winner changed once it was final. */
static int count_flips(rig *world)
{
    int flips = 0;
    rig_call(world, 25000);
    const char *winner = kpick_winner(world->op, NULL);
    for (int i = 0; i < 200; i++) {
        rig_call(world, 1000);
        flips += winner != kpick_winner(world->op, NULL);
        winner = kpick_winner(world->op, NULL);
    }
    return flips;
}

TEST(near_ties_do_not_flip_and_stalls_never_hand_over_to_a_slower_impl)
{
    for (uint64_t seed = 0; seed < 3 * (uint64_t)SEEDS; seed++) {
        static const double rivals_ns[] = {1.01e4, 2e4, 1e5};
        bool is_tie = seed < SEEDS;
        rig *world = pair(seed, 1e4, is_tie ? jittery : stalled, rivals_ns[seed / SEEDS]);
        world->impls[1].behave = world->impls[0].behave;
        assert_int_equal(count_flips(world), 0);
        if (!is_tie)
            assert_winner(world, "a");
        rig_close(world);
    }
}

static void very_jittery(fake_impl *self)
{
    rig_work(self->world, self->cost_ns * (0.7 + 0.6 * random_unit(&self->world->random)));
}

TEST(equal_impls_do_not_flip_under_heavy_jitter)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        rig *world = pair(seed, 1e4, very_jittery, 1e4);
        world->impls[1].behave = very_jittery;
        assert_int_equal(count_flips(world), 0);
        rig_close(world);
    }
}

TEST(a_serve_only_plan_and_a_frozen_context_never_try_a_loser)
{
    for (uint32_t flags = 0; flags <= KPICK_CONTEXT_FROZEN; flags++) {
        rig *world = rig_open((rig_options){.flags = flags});
        rig_add(world, "a", 1e5);
        fake_impl *loser = rig_add(world, "b", 2e5);
        assert_ok(kpick_tune(world->op, NULL, NULL));
        kpick_plan *plan;
        assert_ok((flags ? kpick_plan_get : kpick_plan_get_serve_only)(world->op, NULL, &plan));
        long runs = loser->runs, reads = world->clock_reads;
        for (int i = 0; i < 20000; i++)
            assert_ok(kpick_plan_call(plan, NULL));
        assert_true(loser->runs == runs && world->clock_reads == reads);
        rig_close(world);
    }
}

static int count_failures(rig *world, long calls)
{
    int failures = 0;
    while (calls-- > 0)
        failures += kpick_call(world->op, NULL, NULL) != KPICK_OK;
    return failures;
}

TEST(an_impl_that_failed_is_tried_again_with_back_off_and_only_so_often)
{
    for (int rivals = 1; rivals <= 2; rivals++) {
        for (int recovers = 0; recovers < 2; recovers++) {
            rig *world = pair(0, 1e4, NULL, 1e5);
            if (rivals == 2)
                rig_add(world, "c", 2e5);
            world->impls[0].code = ENOMEM;
            assert_int_equal(count_failures(world, 200), 1);
            world->impls[0].code = recovers ? 0 : ENOMEM;
            assert_int_equal(count_failures(world, 200), !recovers);
            assert_int_equal(count_failures(world, 100000), recovers ? 0 : 3);
            assert_winner(world, recovers ? "a" : "b");
            rig_close(world);
        }
    }
}

TEST(rare_failures_never_add_up_to_a_ban)
{
    rig *world = pair(0, 1e4, NULL, 1e5);
    for (int failure = 0; failure < 12; failure++) {
        rig_call(world, 5000);
        assert_winner(world, "a");
        world->impls[0].code = ENOMEM;
        assert_int_equal(count_failures(world, 20), 1);
        world->impls[0].code = 0;
    }
    rig_close(world);
}

TEST(all_are_tried_again_if_all_have_failed)
{
    rig *world = pair(0, 1e4, NULL, 1e5);
    world->impls[0].code = world->impls[1].code = ENOMEM;
    assert_int_equal(count_failures(world, 10), 10);
    world->impls[0].code = world->impls[1].code = 0;
    assert_in_range(count_failures(world, 1000), 1, 256);
    assert_winner(world, "a");
    rig_close(world);
}

TEST(no_verdict_is_clear_below_the_floor)
{
    rig *world = pair(1, 20, NULL, 200);
    world->read_ns = 40;
    rig_decide(world);
    assert_true(rig_decision(world).below_floor);
    assert_decided(world, "a", KPICK_TIE);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_impl_that_compiles_in_its_first_runs_wins_in_the_end),
        cmocka_unit_test(an_impl_that_defers_its_work_is_charged_for_it),
        cmocka_unit_test(an_impl_that_is_fast_only_when_run_in_a_row_wins_in_the_end),
        cmocka_unit_test(heavy_calls_do_not_leave_the_slower_impl_the_winner),
        cmocka_unit_test(a_winner_that_slows_and_a_loser_that_quickens_are_both_noticed),
        cmocka_unit_test(near_ties_do_not_flip_and_stalls_never_hand_over_to_a_slower_impl),
        cmocka_unit_test(a_serve_only_plan_and_a_frozen_context_never_try_a_loser),
        cmocka_unit_test(an_impl_that_failed_is_tried_again_with_back_off_and_only_so_often),
        cmocka_unit_test(rare_failures_never_add_up_to_a_ban),
        cmocka_unit_test(all_are_tried_again_if_all_have_failed),
        cmocka_unit_test(so_is_one_that_defers_it_for_longer_than_a_block),
        cmocka_unit_test(equal_impls_do_not_flip_under_heavy_jitter),
        cmocka_unit_test(no_verdict_is_clear_below_the_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
