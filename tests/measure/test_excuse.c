/* Time that an impl's runtime says was not the impl's doing. */
#include "support/rig.h"

static long timed_runs;

static void pause_for_long(fake_impl *self)
{
    rig_work(self->world, self->cost_ns + 500000);
    timed_runs += kpick_run_is_timed();
    kpick_excuse(500000, false);
}

TEST(an_excused_pause_is_not_charged)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 50000);
    rig_add(world, "paused", 5000)->behave = pause_for_long;
    rig_decide(world);
    assert_decided(world, "paused", KPICK_CLEAR);
    assert_float_equal(rig_evidence(world, "paused").estimate_ns, 5000, 1);
    assert_true(timed_runs > 0);
    assert_false(kpick_run_is_timed());

    timed_runs = 0;
    assert_ok(kpick_force(world->op, "paused"));
    rig_call(world, 10);
    assert_int_equal(timed_runs, 0);
    rig_close(world);
}

TEST(an_excuse_outside_a_run_changes_nothing)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 50000);
    rig_add(world, "fast", 5000);
    while (!kpick_winner(world->op, NULL)) {
        kpick_excuse(1000000, true);
        rig_call(world, 1);
    }
    assert_float_equal(rig_evidence(world, "slow").estimate_ns, 50000, 1);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_excused_pause_is_not_charged),
        cmocka_unit_test(an_excuse_outside_a_run_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
