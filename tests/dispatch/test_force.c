/* Forcing, and frozen contexts. */
#include <stdlib.h>
#include <unistd.h>

#include "support/rig.h"

static rig *pair(rig_options options)
{
    rig *world = rig_open(options);
    rig_add(world, "slow é 1", 10000);
    rig_add(world, "fast", 1000);
    return world;
}

static void assert_only_slow_runs_untimed(rig *world, kpick_source source)
{
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 2, .watch_every = 1});
    rig_call(world, 500);
    assert_ok(kpick_tune(world->op, NULL, NULL));
    assert_winner(world, "slow é 1");
    assert_int_equal(rig_decision(world).source, source);
    assert_int_equal(world->impls[0].runs, 500);
    assert_int_equal(world->runs, 500);
    assert_int_equal(world->clock_reads, 0);
}

TEST(the_environment_forces_from_the_first_call_and_spaces_are_trimmed)
{
    setenv("KPICK_FORCE", " other : x ,\top :  slow é 1 , ", 1);
    rig *world = pair((rig_options){0});
    unsetenv("KPICK_FORCE");
    assert_decided(world, "slow é 1", KPICK_CLEAR);
    assert_only_slow_runs_untimed(world, KPICK_SOURCE_FORCED);
    assert_int_equal(world->warnings, 0);

    kpick_context_destroy(world->context);
    assert_contains(world->log, "\"other\", which this context never had");
    free(world);
}

TEST(the_api_forces_and_lifts)
{
    rig *world = pair((rig_options){.force = "op:fast"});
    assert_ok(kpick_force(world->op, "slow é 1"));
    assert_only_slow_runs_untimed(world, KPICK_SOURCE_FORCED);
    assert_ok(kpick_op_set_policy(world->op, NULL));
    assert_ok(kpick_force(world->op, NULL));
    rig_decide(world);
    assert_winner(world, "fast");

    assert_ok(kpick_force(world->op, "slow é 1"));
    assert_winner(world, "slow é 1");
    assert_ok(kpick_force(world->op, NULL));
    assert_decided(world, "fast", KPICK_CLEAR);
    rig_close(world);
}

TEST(a_malformed_value_is_quoted)
{
    static const char *const cases[][2] = {
        {"sgemm", "has no ':'"},
        {"a:b, c", "at \"c\""},
        {"a:b:c", "more than one ':'"},
        {":b", "the op's name is empty"},
        {"a: ", "the impl's name is empty"},
        {"a=b", "has no ':'"},
        {"a:b;c:d", "more than one ':'"},
        {"a:b,a:c", "already forced"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kpick_context *context;
        setenv("KPICK_FORCE", cases[i][0], 1);
        kpick_status status = kpick_context_create(NULL, &context);
        unsetenv("KPICK_FORCE");
        assert_refused(status, KPICK_ERROR_INVALID, cases[i][1]);
        assert_contains(kpick_last_error(), cases[i][0]);
        assert_contains(kpick_last_error(), "KPICK_FORCE");
        assert_null(context);
    }
}

TEST(odd_bytes_and_great_length_are_refused_harmlessly)
{
    static char text[100000];
    kpick_context *context;
    kpick_context_options options = {.struct_size = sizeof options, .force = "a:\x1b[2J\xff"};
    assert_refused(kpick_context_create(&options, &context), KPICK_ERROR_INVALID, "a:?[2J?");
    options.force = memset(text, 'x', sizeof text - 1);
    assert_refused(kpick_context_create(&options, &context), KPICK_ERROR_LIMIT, "65536 bytes");
}

TEST(an_unknown_impl_warns_once_and_the_op_races)
{
    for (int by_api = 0; by_api < 2; by_api++) {
        rig *world = pair((rig_options){.rank = 1, .force = by_api ? NULL : "op:fsat"});
        if (by_api)
            assert_ok(kpick_force(world->op, "fsat"));
        for (int64_t i = 0; i < 120; i++)
            assert_ok(kpick_call(world->op, (int64_t[]){i % 3}, NULL));
        assert_string_equal(kpick_winner(world->op, (int64_t[]){2}), "fast");
        kpick_op_destroy(world->op);
        assert_int_equal(world->warnings, 1);
        assert_contains(world->log, "\"fsat\"");
        assert_contains(world->log, "slow é 1, fast");
        rig_close(world);
    }
}

TEST(a_question_mark_lists_the_impls_even_of_an_unused_op)
{
    for (int calls = 0; calls <= 40; calls += 40) {
        rig *world = pair((rig_options){.force = "op:?"});
        rig_call(world, calls);
        assert_int_equal(world->log_lines, calls > 0);
        kpick_op_destroy(world->op);
        assert_string_equal(world->log, "the impls of \"op\" are: slow é 1, fast\n");
        rig_close(world);
    }
}

TEST(forcing_an_impl_on_a_shape_that_it_does_not_support_is_an_error)
{
    rig *world = pair((rig_options){.rank = 1, .force = "op:fast"});
    world->impls[1].has_limit = true;
    const char *cause = "op {5}: the forced impl \"fast\" does not support this shape";
    assert_refused(kpick_call(world->op, (int64_t[]){5}, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_refused(kpick_tune(world->op, (int64_t[]){5}, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_null(kpick_winner(world->op, (int64_t[]){5}));
    assert_int_equal(world->runs, 0);
    rig_close(world);
}

TEST(frozen_runs_the_first_supported_impl_unless_one_is_declared)
{
    rig *world = pair((rig_options){.flags = KPICK_CONTEXT_FROZEN});
    assert_only_slow_runs_untimed(world, KPICK_SOURCE_DEFAULT);
    rig_add_default(world, "declared", 1e6);
    rig_set_policy(world, (kpick_policy){.rerace_after_ns = 1});
    assert_ok(kpick_rerace(world->op, NULL));
    rig_call(world, 1);
    assert_decided(world, "declared", KPICK_PROVISIONAL);
    assert_int_equal(world->clock_reads, 0);
    rig_close(world);
}

TEST(frozen_prefers_forced_to_cached_to_default)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    rig *world = pair((rig_options){.cache_path = path});
    rig_decide(world);
    rig_close(world);

    world = pair((rig_options){.cache_path = path, .flags = KPICK_CONTEXT_FROZEN});
    rig_set_policy(world, (kpick_policy){.rerace_after_ns = 1, .rerace_after_calls = 1});
    rig_call(world, 10);
    assert_int_equal(world->impls[1].runs, 10);
    assert_int_equal(rig_decision(world).source, KPICK_SOURCE_CACHED);
    assert_int_equal(world->clock_reads, 0);
    rig_close(world);

    world = pair(
        (rig_options){.cache_path = path, .flags = KPICK_CONTEXT_FROZEN, .force = "op:slow é 1"});
    assert_only_slow_runs_untimed(world, KPICK_SOURCE_FORCED);
    rig_close(world);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_forces_from_the_first_call_and_spaces_are_trimmed),
        cmocka_unit_test(the_api_forces_and_lifts),
        cmocka_unit_test(a_malformed_value_is_quoted),
        cmocka_unit_test(odd_bytes_and_great_length_are_refused_harmlessly),
        cmocka_unit_test(an_unknown_impl_warns_once_and_the_op_races),
        cmocka_unit_test(a_question_mark_lists_the_impls_even_of_an_unused_op),
        cmocka_unit_test(forcing_an_impl_on_a_shape_that_it_does_not_support_is_an_error),
        cmocka_unit_test(frozen_runs_the_first_supported_impl_unless_one_is_declared),
        cmocka_unit_test(frozen_prefers_forced_to_cached_to_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
