/* What a program's calls came to: the summary, and the counts in the shape log. */
#include <stdio.h>
#include <stdlib.h>

#include "cache/scratch.h"
#include "support/rig.h"

enum { SLOW_NS = 300000, FAST_NS = 100000 };

static rig *open_pair(const char *path)
{
    rig *world = rig_open((rig_options){.rank = 1, .cache_path = path});
    rig_add_default(world, "slow", SLOW_NS);
    rig_add(world, "fast", FAST_NS);
    return world;
}

static void call(rig *world, int64_t size, long calls)
{
    for (long i = 0; i < calls; i++)
        assert_ok(kpick_call(world->op, &size, NULL));
}

static kpick_usage usage_of(rig *world)
{
    kpick_usage used = {.struct_size = sizeof used};
    assert_ok(kpick_op_usage(world->op, &used));
    return used;
}

TEST(every_call_is_counted_once_and_the_saving_is_the_true_one)
{
    rig *world = open_pair(CACHE);
    double start_ns = world->now_ns;
    call(world, 7, 5000);
    double taken_ns = world->now_ns - start_ns;
    kpick_usage used = usage_of(world);
    assert_int_equal(used.raced + used.predicted, 5000);
    assert_true(used.raced > 4900 && used.trials > 0 && !used.has_uncounted);
    double saved_ns = 5000.0 * SLOW_NS - taken_ns;
    assert_float_equal(used.saved_ns / saved_ns, 1, 0.01);
    assert_in_range(used.trial_ns, SLOW_NS - FAST_NS, taken_ns - 5000.0 * FAST_NS);

    for (int64_t size = 8; size < 108; size++)
        call(world, size, 1);
    assert_in_range(usage_of(world).predicted - used.predicted, 90, 100);
    rig_close(world);

    world = open_pair(CACHE);
    call(world, 7, 1234);
    used = usage_of(world);
    assert_int_equal(used.cached, 1234);
    assert_int_equal(used.raced + used.predicted + used.fixed + used.trials, 0);
    assert_float_equal(used.saved_ns / 1234 / (SLOW_NS - FAST_NS), 1, 0.01);
    rig_close(world);
}

TEST(the_summary_has_a_line_for_each_op)
{
    rig *world = open_pair(NULL);
    double start_ns = world->now_ns;
    assert_ok(kpick_tune(world->op, &(int64_t){7}, NULL));
    assert_float_equal(usage_of(world).tuning_ns / (world->now_ns - start_ns), 1, 0.01);
    assert_true(usage_of(world).saved_ns < 0);
    call(world, 7, 4321);
    FILE *to = fopen("summary", "w");
    assert_ok(kpick_print_summary(world->context, to));
    fclose(to);
    assert_contains(read_text("summary"), "cached predicted     raced");
    assert_contains(read_text("summary"), "\nop                       0         0      4321");

    to = fopen("/dev/full", "w");
    assert_refused(kpick_print_summary(world->context, to), KPICK_ERROR_INVALID, "No space");
    fclose(to);
    assert_refused(kpick_op_usage(world->op, NULL), KPICK_ERROR_INVALID, "out");
    rig_close(world);
}

static long calls_logged(const char *start)
{
    long calls = 0;
    for (const char *at = read_text("shapes.csv"); (at = strstr(at, start));) {
        at += strlen(start);
        calls += *at == '\n' ? 1 : strtol(at + strlen(",calls="), NULL, 10);
    }
    return calls;
}

TEST(the_shape_log_counts_calls_even_of_a_program_that_is_killed)
{
    setenv("KPICK_SHAPE_LOG", "shapes.csv", 1);
    rig *world = open_pair(NULL);
    unsetenv("KPICK_SHAPE_LOG");
    call(world, 7, 3000);
    call(world, 8, 1);
    call(world, 9, 3);
    assert_in_range(calls_logged("op,7"), 1500, 3000);
    rig_close(world);
    assert_int_equal(calls_logged("op,7"), 3000);
    assert_int_equal(calls_logged("op,8"), 1);
    assert_int_equal(calls_logged("op,9"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_call_is_counted_once_and_the_saving_is_the_true_one),
        scratch_test(the_summary_has_a_line_for_each_op),
        scratch_test(the_shape_log_counts_calls_even_of_a_program_that_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
