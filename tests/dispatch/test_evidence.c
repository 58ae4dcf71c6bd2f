/* Decisions, their evidence, and the log. */
#include <stdlib.h>

#include "support/rig.h"

static void stall_once(fake_impl *self)
{
    rig_work(self->world, self->cost_ns);
    if (self->runs == 2)
        rig_stall(self->world, 4e6);
}

TEST(a_decision_tells_of_every_impl_and_outlives_its_op)
{
    rig *world = rig_open((rig_options){.rank = 2});
    rig_add(world, "small", 1)->has_limit = true;
    rig_add(world, "broken", 1)->code = 42;
    rig_add(world, "picky", 1)->code = KPICK_DECLINE;
    rig_add(world, "slow", 2500);
    rig_add(world, "fast", 1000)->behave = stall_once;
    const int64_t shape[] = {3, 4};
    kpick_decision *decision;
    assert_refused(kpick_decision_get(world->op, shape, &decision), KPICK_ERROR_NOT_FOUND,
                   "op {3, 4}");
    assert_ok(kpick_tune(world->op, shape, NULL));
    assert_ok(kpick_decision_get(world->op, shape, &decision));
    long fast_runs = world->impls[4].runs, slow_runs = world->impls[3].runs;
    rig_close(world);

    assert_string_equal(decision->op, "op");
    assert_memory_equal(decision->shape, shape, sizeof shape);
    assert_string_equal(decision->winner, "fast");
    assert_string_equal(kpick_source_name(decision->source), "raced");
    assert_float_equal(decision->estimate_ns, 1000, 0);
    assert_float_equal(decision->margin, 2.5, 0);

    static const char *const expected[][3] = {
        {"fast", "winner", "it had the best estimate when the race ended"},
        {"slow", "slower", "it is slower than the winner: 2.50 us against 1.00 us"},
        {"picky", "declined", "it kept declining its trials"},
        {"broken", "failed", "it failed with code 42"},
        {"small", "unsupported", "it does not support this shape"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const kpick_impl_evidence *seen = kpick_decision_impl(decision, i);
        assert_string_equal(seen->name, expected[i][0]);
        assert_string_equal(kpick_impl_state_name(seen->state), expected[i][1]);
        assert_string_equal(seen->reason, expected[i][2]);
    }
    assert_null(kpick_decision_impl(decision, 5));
    assert_int_equal(kpick_decision_impl(decision, 0)->samples, fast_runs - 1);
    assert_int_equal(kpick_decision_impl(decision, 0)->disturbed, 1);

    assert_int_equal(decision->sample_count, fast_runs + slow_runs);
    const kpick_sample *each;
    long fast_seen = 0;
    for (size_t i = 0; (each = kpick_decision_sample(decision, i)); i++) {
        if (strcmp(each->impl, "fast") != 0)
            continue;
        assert_int_equal(each->warmup, fast_seen == 0);
        assert_int_equal(each->quality, fast_seen == 2 ? KPICK_SAMPLE_STALLED : KPICK_SAMPLE_CLEAN);
        assert_float_equal(each->elapsed_ns, fast_seen == 2 ? 4001000 : 1000, 0);
        assert_float_equal(each->stalled_ns, fast_seen == 2 ? 4e6 : 0, 0);
        fast_seen++;
    }
    assert_int_equal(fast_seen, fast_runs);
    kpick_decision_destroy(decision);
}

TEST(a_race_can_be_seen_under_way)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 2000);
    rig_add(world, "fast", 1000);
    rig_call(world, 6);
    kpick_decision decision = rig_decision(world);
    assert_true(decision.racing);
    assert_int_equal(decision.verdict, KPICK_UNDECIDED);
    assert_int_equal(decision.sample_count, 6);
    kpick_impl_evidence slow = rig_evidence(world, "slow");
    assert_int_equal(slow.state, KPICK_STATE_RACING);
    assert_int_equal(slow.trials, 3);
    assert_float_equal(slow.estimate_ns, 2000, 0);
    rig_close(world);
}

static rig *race_with_log(const char *setting)
{
    setenv("KPICK_LOG", setting, 1);
    rig *world = rig_open((rig_options){0});
    unsetenv("KPICK_LOG");
    rig_add(world, "slow", 2000);
    rig_add(world, "fast", 1000)->behave = stall_once;
    rig_decide(world);
    return world;
}

TEST(debug_logs_every_trial_and_the_default_logs_none)
{
    rig *world = race_with_log("debug");
    assert_int_equal(world->log_lines, world->runs + 1);
    assert_contains(world->log, "op {}: trial 1 of \"slow\": 2.00 us, warmup\n");
    assert_contains(world->log, "op {}: trial 3 of \"fast\": 4.00 ms, stalled for 4.00 ms\n");
    rig_close(world);

    world = race_with_log("INFO");
    assert_string_equal(world->log, "op {}: \"fast\" wins at 1.00 us: clear\n");
    rig_close(world);

    world = race_with_log("");
    assert_int_equal(world->log_lines, 0);
    rig_close(world);

    world = race_with_log("loud");
    assert_string_equal(world->log,
                        "KPICK_LOG=\"loud\" is not one of off, warning, info and debug\n");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_decision_tells_of_every_impl_and_outlives_its_op),
        cmocka_unit_test(a_race_can_be_seen_under_way),
        cmocka_unit_test(debug_logs_every_trial_and_the_default_logs_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
