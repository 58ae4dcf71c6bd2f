/* Impls that decline or fail. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/rig.h"

enum { SLOW, MIDDLE, FAST };

static rig *three(rig_options options)
{
    rig *world = rig_open(options);
    rig_add(world, "slow", 9000);
    rig_add(world, "middle", 3000);
    rig_add(world, "fast", 1000);
    return world;
}

/* Makes one call, which must do the work once, and gives who did it. */
static int worker_of_a_call(rig *world)
{
    long x = 0, before[3];
    for (int i = 0; i < 3; i++)
        before[i] = world->impls[i].runs;
    assert_ok(kpick_call(world->op, NULL, &x));
    assert_int_equal(x, 1);
    int worker = -1;
    for (int i = 0; i < 3; i++) {
        assert_in_range(world->impls[i].runs - before[i], 0, 1);
        if (world->impls[i].runs > before[i] && world->impls[i].code == 0)
            worker = i;
    }
    return worker;
}

static void assert_falls_back_in_order(rig *world)
{
    assert_int_equal(worker_of_a_call(world), FAST);
    world->impls[FAST].code = KPICK_DECLINE;
    for (int i = 0; i < 100; i++)
        assert_int_equal(worker_of_a_call(world), MIDDLE);
    world->impls[MIDDLE].code = KPICK_DECLINE;
    assert_int_equal(worker_of_a_call(world), SLOW);
    world->impls[SLOW].code = KPICK_DECLINE;
    assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DECLINED, "every impl declined");
    world->impls[FAST].code = 0;
    assert_int_equal(worker_of_a_call(world), FAST);
}

TEST(a_locked_in_winner_that_declines_is_replaced_for_that_call)
{
    for (int watched = 0; watched < 2; watched++) {
        rig *world = three((rig_options){0});
        rig_set_policy(world, (kpick_policy){.watch_every = watched,
                                             .rerace_after_calls = watched ? 1000 : 0});
        rig_decide(world);
        assert_falls_back_in_order(world);
        rig_close(world);
    }
}

TEST(a_cached_winner_that_declines_is_replaced_by_the_cached_runner_up)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    rig *world = three((rig_options){.cache_path = path});
    rig_decide(world);
    rig_close(world);

    world = three((rig_options){.cache_path = path});
    assert_falls_back_in_order(world);
    assert_int_equal(rig_decision(world).source, KPICK_SOURCE_CACHED);
    rig_close(world);
    unlink(path);
}

TEST(a_forced_impl_that_declines_is_replaced)
{
    rig *world = three((rig_options){.force = "op:fast"});
    world->impls[FAST].code = KPICK_DECLINE;
    assert_int_equal(worker_of_a_call(world), SLOW);
    assert_winner(world, "fast");
    assert_int_equal(world->clock_reads, 0);
    rig_close(world);
}

TEST(an_impl_that_declines_every_trial_loses_only_for_now)
{
    for (int mode = 0; mode < 3; mode++) {
        rig *world = three((rig_options){0});
        world->impls[FAST].code = KPICK_DECLINE;
        if (mode == 1)
            rig_set_policy(world, (kpick_policy){.active_trials = 4});
        if (mode == 2)
            assert_ok(kpick_tune(world->op, NULL, NULL));
        for (int i = 0; i < (mode == 1 ? 12 : 60); i++)
            assert_int_not_equal(worker_of_a_call(world), FAST);
        assert_decided(world, "middle", KPICK_PROVISIONAL);
        assert_int_equal(rig_evidence(world, "fast").state, KPICK_STATE_DECLINED);

        world->impls[FAST].code = 0;
        rig_call(world, 400);
        assert_winner(world, mode == 1 ? "middle" : "fast");
        rig_close(world);
    }
}

static void decline_most_calls(fake_impl *self)
{
    self->code = self->runs % 3 == 2 ? 0 : KPICK_DECLINE;
    rig_work(self->world, self->cost_ns);
}

TEST(an_impl_that_sometimes_declines_can_win)
{
    rig *world = three((rig_options){0});
    world->impls[FAST].behave = decline_most_calls;
    rig_decide(world);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

TEST(a_failure_is_reported_not_retried_and_leaves_the_race)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        rig *world = three((rig_options){.seed = seed});
        world->impls[FAST].code = -77;
        int failures = 0;
        for (long call = 1; call <= 100; call++) {
            kpick_status status = kpick_call(world->op, NULL, NULL);
            assert_int_equal(world->runs, call);
            if (status != KPICK_OK) {
                assert_refused(status, KPICK_ERROR_IMPL_FAILED, "\"fast\" failed with code -77");
                assert_int_equal(kpick_last_impl_code(), -77);
                failures++;
            }
        }
        assert_int_equal(failures, 1);
        assert_int_equal(world->warnings, 1);
        assert_decided(world, "middle", KPICK_CLEAR);
        assert_int_equal(rig_evidence(world, "fast").failure_code, -77);
        rig_close(world);
    }
}

TEST(a_winner_that_fails_is_replaced_until_a_rerace)
{
    rig *world = three((rig_options){0});
    rig_decide(world);
    /* The same number as a status, which must not be taken for one. */
    world->impls[FAST].code = KPICK_ERROR_DECLINED;
    long runs = world->runs;
    assert_int_equal(kpick_call(world->op, NULL, NULL), KPICK_ERROR_IMPL_FAILED);
    assert_int_equal(world->runs, runs + 1);
    rig_decide(world);
    assert_winner(world, "middle");

    world->impls[FAST].code = 0;
    assert_ok(kpick_rerace(world->op, NULL));
    rig_decide(world);
    assert_winner(world, "fast");
    rig_close(world);
}

TEST(when_all_have_failed_the_error_says_so)
{
    for (int tuned = 0; tuned < 2; tuned++) {
        rig *world = three((rig_options){0});
        for (int i = 0; i < 3; i++)
            world->impls[i].code = EIO;
        for (int i = 0; i < (tuned ? 1 : 3); i++)
            assert_int_equal((tuned ? kpick_tune : kpick_call)(world->op, NULL, NULL),
                             KPICK_ERROR_IMPL_FAILED);
        assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_IMPL_FAILED,
                       "op {}: every impl has failed");
        assert_int_equal(world->runs, 3);
        assert_null(kpick_winner(world->op, NULL));
        rig_close(world);
    }
}

TEST(an_impl_that_did_not_race_stays_after_a_failure)
{
    for (int forced = 0; forced < 2; forced++) {
        rig *world = forced ? three((rig_options){.force = "op:slow"}) : rig_open((rig_options){0});
        fake_impl *only = forced ? &world->impls[SLOW] : rig_add(world, "slow", 1);
        only->code = 1;
        assert_int_equal(kpick_call(world->op, NULL, NULL), KPICK_ERROR_IMPL_FAILED);
        only->code = 0;
        rig_call(world, 1);
        assert_int_equal(only->runs, 2);
        rig_close(world);
    }
}

TEST(tuning_goes_on_without_an_impl_that_fails)
{
    rig *world = three((rig_options){0});
    world->impls[FAST].code = 3;
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "middle", KPICK_CLEAR);
    assert_int_equal(world->impls[FAST].runs, 1);
    assert_contains(world->log, "\"fast\" failed with code 3");
    rig_close(world);
}

TEST(arguments_that_all_decline_decide_nothing)
{
    rig *world = three((rig_options){0});
    for (int i = 0; i < 3; i++)
        world->impls[i].code = KPICK_DECLINE;
    assert_refused(kpick_tune(world->op, NULL, NULL), KPICK_ERROR_DECLINED, "op {}");
    for (int i = 0; i < 100; i++)
        assert_int_equal(kpick_call(world->op, NULL, NULL), KPICK_ERROR_DECLINED);
    assert_null(kpick_winner(world->op, NULL));

    for (int i = 0; i < 3; i++)
        world->impls[i].code = 0;
    rig_decide(world);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

static void blame_arguments(fake_impl *self)
{
    self->code = kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "lda is too small");
}

TEST(bad_arguments_blame_no_impl)
{
    rig *world = three((rig_options){0});
    for (int i = 0; i < 3; i++)
        world->impls[i].behave = blame_arguments;
    assert_refused(kpick_tune(world->op, NULL, NULL), KPICK_ERROR_INVALID, "lda is too small");
    for (int i = 0; i < 10; i++)
        assert_refused(kpick_call(world->op, NULL, NULL), KPICK_ERROR_INVALID, "lda is too small");
    assert_int_equal(kpick_last_impl_code(), EINVAL);

    for (int i = 0; i < 3; i++) {
        world->impls[i].behave = NULL;
        world->impls[i].code = 0;
    }
    rig_decide(world);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

static void short_of_memory_at_first(fake_impl *self)
{
    self->code = self->runs < 3 ? kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, NULL) : 0;
    rig_work(self->world, self->cost_ns);
}

TEST(a_transient_failure_is_no_ban)
{
    rig *world = three((rig_options){0});
    world->impls[FAST].behave = short_of_memory_at_first;
    int failures = 0;
    for (int i = 0; i < 100; i++)
        failures += kpick_call(world->op, NULL, NULL) == KPICK_ERROR_IMPL_FAILED;
    assert_int_equal(failures, 3);
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_locked_in_winner_that_declines_is_replaced_for_that_call),
        cmocka_unit_test(a_cached_winner_that_declines_is_replaced_by_the_cached_runner_up),
        cmocka_unit_test(a_forced_impl_that_declines_is_replaced),
        cmocka_unit_test(an_impl_that_declines_every_trial_loses_only_for_now),
        cmocka_unit_test(an_impl_that_sometimes_declines_can_win),
        cmocka_unit_test(a_failure_is_reported_not_retried_and_leaves_the_race),
        cmocka_unit_test(a_winner_that_fails_is_replaced_until_a_rerace),
        cmocka_unit_test(when_all_have_failed_the_error_says_so),
        cmocka_unit_test(an_impl_that_did_not_race_stays_after_a_failure),
        cmocka_unit_test(tuning_goes_on_without_an_impl_that_fails),
        cmocka_unit_test(arguments_that_all_decline_decide_nothing),
        cmocka_unit_test(bad_arguments_blame_no_impl),
        cmocka_unit_test(a_transient_failure_is_no_ban),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
