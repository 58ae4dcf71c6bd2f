/* Impls that crash, abort, exit or never return. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filler.h"

static void crash(long runs)
{
    (void)runs;
    raise(SIGSEGV);
}

static void abort_later(long runs)
{
    if (runs == 3)
        abort();
}

static void leave(long runs)
{
    (void)runs;
    exit(0);
}

static void hang(long runs)
{
    (void)runs;
    for (;;)
        pause();
}

static void assert_no_child_is_left(void)
{
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

TEST(each_is_named_and_the_rest_still_race)
{
    for (int checked = 0; checked < 2; checked++) {
        filler impls[] = {{.cost_ns = 9000},
                          {.cost_ns = 10, .misbehave = crash},
                          {.cost_ns = 10, .misbehave = abort_later},
                          {.cost_ns = 10, .misbehave = leave},
                          {.cost_ns = 1000},
                          {.cost_ns = checked ? 10 : 2000, .error = 1}};
        static const char *const names[] = {"reference", "crashes", "aborts",
                                            "exits",     "good",    "wrong"};
        rig *world = rig_open((rig_options){0});
        for (size_t i = 0; i < COUNT_OF(impls); i++)
            assert_ok(filler_try_add(world, names[i], &impls[i]));
        if (checked)
            assert_ok(filler_try_check(world));
        rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_ISOLATE});

        grid out = {0};
        assert_ok(kpick_tune(world->op, NULL, &out));
        assert_decided(world, "good", KPICK_CLEAR);
        assert_float_equal(rig_decision(world).estimate_ns, 1000, 0);
        assert_contains(reason_for(world, "crashes"), "it crashed with signal 11");
        assert_contains(reason_for(world, "aborts"), "it crashed with signal 6");
        assert_contains(reason_for(world, "exits"), "it ended its process");
        assert_contains(reason_for(world, "wrong"), checked ? "is 103, not 102" : "slower");
        assert_contains(world->log, "impl \"crashes\" failed");
        for (size_t i = 0; i < COUNT_OF(impls); i++)
            assert_int_equal(impls[i].runs, 0);
        assert_no_child_is_left();

        assert_ok(kpick_call(world->op, NULL, &out));
        assert_int_equal(impls[4].runs, 1);
        rig_close(world);
    }
}

TEST(one_that_never_returns_is_ended)
{
    /* No impl here is sound, so that a busy machine cannot make one miss the short deadline. */
    filler hangs = {.cost_ns = 10, .misbehave = hang}, crashes = {.misbehave = crash};
    rig *world = rig_open((rig_options){0});
    assert_ok(filler_try_add(world, "hangs", &hangs));
    assert_ok(filler_try_add(world, "crashes", &crashes));
    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_ISOLATE,
                                         .timeout_ns = 1000000,
                                         .first_run_timeout_ns = 300000000});
    assert_int_equal(kpick_tune(world->op, NULL, &(grid){0}), KPICK_ERROR_IMPL_FAILED);
    assert_contains(reason_for(world, "hangs"), "it had not returned after 300 ms");
    assert_int_equal(rig_evidence(world, "hangs").failure_code, ETIMEDOUT);
    assert_no_child_is_left();
    rig_close(world);
}

static void short_of_memory_once(fake_impl *self)
{
    self->code = self->runs == 0 ? kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "no room") : 0;
    rig_work(self->world, self->cost_ns);
}

TEST(declines_and_failures_cross_from_the_child)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 9000);
    rig_add(world, "broken", 1)->code = 42;
    rig_add(world, "fast", 1000)->behave = short_of_memory_once;
    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_ISOLATE});
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_int_equal(rig_evidence(world, "broken").failure_code, 42);
    rig_close(world);
}

TEST(an_exclusion_that_leaves_one_impl_is_cached_too)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    for (int warm = 0; warm < 2; warm++) {
        rig *world = rig_open((rig_options){.cache_path = path});
        rig_add(world, "sound", 9000);
        rig_add(world, "crashes", 1000);
        if (!warm)
            assert_ok(kpick_exclude(world->op, NULL, "crashes", NULL));
        assert_ok(kpick_tune(world->op, NULL, NULL));
        assert_decided(world, "sound", KPICK_CLEAR);
        assert_int_equal(world->runs == 0, warm);
        rig_close(world);
    }
    unlink(path);
}

TEST(an_excluded_impl_stays_out_until_a_rerace)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 9000);
    rig_add(world, "middle", 3000);
    fake_impl *fast = rig_add(world, "fast", 1000);
    assert_refused(kpick_exclude(world->op, NULL, "fsat", NULL), KPICK_ERROR_NOT_FOUND, "fsat");
    assert_ok(kpick_exclude(world->op, NULL, "fast", "it hung\nyesterday"));
    rig_decide(world);
    assert_winner(world, "middle");
    assert_int_equal(fast->runs, 0);
    assert_string_equal(reason_for(world, "fast"), "it failed: it hung?yesterday");
    assert_ok(kpick_rerace(world->op, NULL));
    rig_decide(world);
    assert_winner(world, "fast");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_named_and_the_rest_still_race),
        cmocka_unit_test(one_that_never_returns_is_ended),
        cmocka_unit_test(declines_and_failures_cross_from_the_child),
        cmocka_unit_test(an_exclusion_that_leaves_one_impl_is_cached_too),
        cmocka_unit_test(an_excluded_impl_stays_out_until_a_rerace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
