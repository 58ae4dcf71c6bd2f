/* kpick_tune on an op with spaces. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include <kpick/measure.h>
#include <kpick/suite.h>

#include "space/kernel.h"

static kernel k;

TEST(a_search_keeps_to_its_points_and_ends_in_a_race)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        rig *world = kernel_open(&k, (rig_options){.seed = seed, .no_evidence = seed % 2}, 60);
        assert_int_equal(k.prepares, 0);
        rig_set_policy(world, (kpick_policy){.tune_budget_ns = 1000000000});
        kernel_tune(&k, 5);
        assert_true(k.distinct == 60 && k.prepares == 60);
        assert_true(k.most_states <= 6 && k.states == 1);
        assert_true(kernel_regret(&k, 5) == 1);
        assert_contains(kpick_winner(world->op, (int64_t[]){5}), "k/a=5/b=11/c=2/d=");

        kpick_decision *made;
        assert_ok(kpick_decision_get(world->op, (int64_t[]){5}, &made));
        assert_true(made->source == KPICK_SOURCE_RACED && made->impl_count == 5);
        assert_true(made->verdict != KPICK_PROVISIONAL && made->sample_count > 20);
        kpick_decision_destroy(made);

        long runs = k.runs;
        kernel_tune(&k, 5);
        kernel_call(&k, 5, 20000);
        assert_true(k.runs == runs + 20000 && k.prepares == 60);
        rig_close(world);
        assert_int_equal(k.states, 0);
    }
}

TEST(building_counts_against_the_budget)
{
    for (int is_set = 0; is_set < 2; is_set++) {
        rig *world = kernel_open(&k, (rig_options){0}, 0);
        double budget_ns = is_set ? 20e9 : 120e9;
        rig_set_policy(world, (kpick_policy){.tune_budget_ns = is_set * (uint64_t)budget_ns});
        double start_ns = world->now_ns;
        kernel_tune(&k, 5);
        assert_in_range(world->now_ns - start_ns, 0.8 * budget_ns, budget_ns);
        long prepares = k.prepares;
        kernel_tune(&k, 5);
        assert_int_equal(k.prepares, prepares);
        rig_close(world);
    }
}

static long slow_runs;

static int count_slow_runs(kernel *self, const int64_t *point, float *result)
{
    (void)result;
    rig_work(self->world, point[3] ? 1e9 : 0);
    slow_runs += point[3];
    return 0;
}

TEST(a_slow_point_is_cut_short)
{
    rig *world = kernel_open(&k, (rig_options){.seed = 1}, 50);
    k.on_run = count_slow_runs;
    kernel_tune(&k, 5);
    long slow_points = 0;
    for (int i = 0; i < 16 * 16 * 8; i++)
        slow_points += k.was_built[i / 128][i / 8 % 16][i % 8][1];
    assert_in_range(slow_points, 2, 15);
    assert_in_range(slow_runs, slow_points, slow_points + 6);
    rig_close(world);
}

static int fail_to_build(kernel *self, const int64_t *point)
{
    (void)self;
    return point[0] > 8 ? ENOEXEC : 0;
}

static int misbehave(kernel *self, const int64_t *point, float *result)
{
    (void)self;
    *result = point[1] == 11 ? 2 : 1;
    return point[2] == 7 ? EIO : point[2] == 6 ? KPICK_DECLINE : 0;
}

TEST(points_that_fail_or_are_wrong_count_and_never_win)
{
    rig *world = kernel_open(&k, (rig_options){0}, 80);
    kernel_add_check(world);
    k.on_prepare = fail_to_build;
    k.on_run = misbehave;
    kernel_tune(&k, 5);
    assert_int_equal(k.distinct, 80);
    assert_in_range(100 * kernel_regret(&k, 5), 109, 116);
    assert_int_equal(world->warnings, 0);
    rig_close(world);
    assert_int_equal(k.states, 0);
}

static int crash_or_hang(kernel *self, const int64_t *point, float *result)
{
    (void)self, (void)result;
    if (point[2] == 0)
        raise(SIGABRT);
    while (point[2] == 7 && point[3] == 1)
        pause();
    return 0;
}

TEST(under_isolation_points_may_crash_or_hang)
{
    rig *world = kernel_open(&k, (rig_options){.seed = 3, .log_level = KPICK_LOG_INFO}, 40);
    kernel_add_check(world);
    k.on_run = crash_or_hang;
    rig_set_policy(world, (kpick_policy){.flags = KPICK_POLICY_ISOLATE,
                                         .timeout_ns = 1000000000,
                                         .first_run_timeout_ns = 2000000000});
    kernel_tune(&k, 5);
    assert_contains(world->log, "crashed with signal");
    assert_contains(world->log, "had not returned");
    assert_true(kernel_regret(&k, 5) < 1.2 && k.prepares == 1);
    rig_close(world);
}

static int no_compiler(kernel *self, const int64_t *point)
{
    (void)self, (void)point;
    return kpick_fail(KPICK_FAULT_IMPL, ENOENT, "no compiler");
}

TEST(a_space_in_which_nothing_works_says_why_and_is_searched_again)
{
    for (int has_impl = 0; has_impl < 2; has_impl++) {
        rig *world = kernel_open(&k, (rig_options){0}, 12);
        if (has_impl)
            rig_add(world, "plain", 1e7);
        k.on_prepare = no_compiler;
        assert_int_equal(kpick_tune(world->op, (int64_t[]){5}, NULL),
                         has_impl ? KPICK_OK : KPICK_ERROR_IMPL_FAILED);
        assert_contains(has_impl ? world->log : kpick_last_error(), "no compiler");
        assert_int_equal(k.prepares, 12);
        k.on_prepare = NULL;
        kernel_tune(&k, 5);
        assert_true(kernel_regret(&k, 5) < 3);
        rig_close(world);
    }
}

TEST(the_budget_holds_where_nothing_builds_and_covers_points_that_were_lost)
{
    const int64_t shape[] = {5};
    rig *world = kernel_open(&k, (rig_options){0}, 0);
    rig_add(world, "plain", 1e7);
    rig_set_policy(world, (kpick_policy){.tune_budget_ns = 20000000000});
    k.on_prepare = no_compiler;
    kernel_tune(&k, 5);
    assert_in_range(k.prepares, 15, 18);
    /* The next search tries others. */
    kernel_tune(&k, 5);
    assert_true(k.distinct > 30);

    k.on_prepare = NULL;
    kernel_forget_builds(&k);
    assert_ok(kpick_exclude_lost(world->op, shape, "k/a=0/b=0/c=0/d=0", "it hung", 4e9));
    assert_ok(kpick_exclude_lost(world->op, shape, "k/a=1/b=0/c=0/d=0", "it hung", 4e9));
    kernel_tune(&k, 5);
    assert_in_range(k.prepares, 8, 10);
    rig_close(world);
}

static int fail_once(kernel *self, const int64_t *point)
{
    (void)point;
    return self->prepares % 2 ? kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, NULL) : 0;
}

static int refuse_arguments(kernel *self, const int64_t *point, float *result)
{
    (void)self, (void)point, (void)result;
    return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "lda is below k");
}

TEST(a_transient_failure_is_retried_and_bad_arguments_end_the_search)
{
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    k.on_run = refuse_arguments;
    assert_refused(kpick_tune(world->op, (int64_t[]){5}, NULL), KPICK_ERROR_INVALID,
                   "lda is below k");
    assert_true(k.prepares == 1 && k.states == 0);
    kernel_forget_builds(&k);
    k.on_run = NULL;
    k.on_prepare = fail_once;
    kernel_tune(&k, 5);
    assert_true(kernel_regret(&k, 5) == 1 && k.distinct == 60);
    rig_close(world);
}

static bool only_small(const int64_t *point, const int64_t *shape)
{
    return point[0] + point[1] + point[2] + point[3] < shape[0];
}

TEST(the_constraint_may_depend_on_the_shape)
{
    rig *world = kernel_open(&k, (rig_options){0}, 100);
    k.allows = only_small;
    kernel_tune(&k, 3);
    assert_int_equal(k.distinct, 14);
    assert_string_equal(kpick_winner(world->op, (int64_t[]){3}), "k/a=2/b=0/c=0/d=0");
    assert_refused(kpick_tune(world->op, (int64_t[]){0}, NULL), KPICK_ERROR_UNSUPPORTED,
                   "no impl or point");
    assert_refused(kpick_call(world->op, (int64_t[]){-1}, NULL), KPICK_ERROR_UNSUPPORTED,
                   "no impl or point");
    rig_close(world);
}

static int take_longer(kernel *self, const int64_t *point, float *result)
{
    (void)point, (void)result;
    rig_work(self->world, 2 * KERNEL_BEST_NS);
    return 0;
}

TEST(spaces_and_impls_share_an_op)
{
    static kernel other;
    for (int plain_wins = 0; plain_wins < 2; plain_wins++) {
        rig *world = kernel_open(&k, (rig_options){0}, 30);
        k.on_run = take_longer;
        rig_add(world, "plain", plain_wins ? 1e4 : 1e6);
        kpick_space_desc desc = kernel_describe(&other, world, 50);
        desc.name = "other";
        assert_ok(kpick_op_add_space(world->op, &desc));
        kernel_tune(&k, 5);
        assert_true(k.distinct == 30 && other.distinct == 50);
        assert_contains(kpick_winner(world->op, (int64_t[]){5}), plain_wins ? "plain" : "other/");
        assert_int_equal(kpick_op_impl_count(world->op), 3);
        assert_int_equal(k.states + other.states, !plain_wins);
        rig_close(world);
    }
}

TEST(a_point_or_a_space_can_be_forced_excluded_or_compared)
{
    const int64_t shape[] = {5};
    rig *world = kernel_open(&k, (rig_options){.force = "op:k/a=1/b=2/c=3/d=1"}, 40);
    rig_add(world, "plain", 1e7);
    kernel_tune(&k, 5);
    kernel_call(&k, 5, 3);
    assert_memory_equal(k.last_run, ((int64_t[]){1, 2, 3, 1}), sizeof k.last_run);
    assert_true(k.prepares == 1 && world->warnings == 0);

    assert_ok(kpick_force(world->op, NULL));
    kernel_tune(&k, 5);
    const char *first = kpick_winner(world->op, shape);
    assert_ok(kpick_exclude(world->op, shape, first, NULL));
    kernel_tune(&k, 5);
    assert_string_not_equal(kpick_winner(world->op, shape), first);
    assert_true(kernel_regret(&k, 5) < 1.2 && k.distinct == 41);

    kpick_comparison result = {.struct_size = sizeof result};
    assert_ok(kpick_compare(world->op, shape, NULL, first, "k/a=15/b=0/c=0/d=0", NULL, &result));
    assert_refused(kpick_compare(world->op, shape, NULL, "k", "plain", NULL, &result),
                   KPICK_ERROR_INVALID, "is a space");
    assert_refused(kpick_exclude(world->op, shape, "k/a=99/b=0/c=0/d=0", NULL),
                   KPICK_ERROR_NOT_FOUND, "a=99");

    assert_ok(kpick_exclude(world->op, shape, "k", NULL));
    kernel_tune(&k, 5);
    assert_string_equal(kpick_winner(world->op, shape), "plain");
    assert_ok(kpick_rerace(world->op, shape));
    assert_ok(kpick_force(world->op, "k"));
    kernel_call(&k, 5, 1);
    assert_true(kernel_regret(&k, 5) < 1.2);
    rig_close(world);
    assert_int_equal(k.states, 0);
}

TEST(a_suites_budget_is_shared_among_its_searches)
{
    rig *world = kernel_open(&k, (rig_options){0}, 0);
    kpick_suite *suite;
    assert_ok(kpick_suite_create(&suite));
    assert_ok(
        kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), .op = world->op}));
    for (int64_t size = 3; size < 6; size++)
        assert_ok(kpick_suite_add_case(
            suite, &(kpick_case){sizeof(kpick_case), world->op, .shape = &size}));
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    assert_ok(kpick_suite_tune(
        suite, &(kpick_tune_options){sizeof(kpick_tune_options), .budget_ns = 120000000000},
        &summary));
    assert_in_range(summary.elapsed_ns, 100e9, 121e9);
    assert_int_equal(summary.provisional, 3);
    for (int64_t size = 3; size < 6; size++)
        assert_true(kernel_regret(&k, size) < 1.2);
    kpick_suite_destroy(suite);
    rig_close(world);
}

static void count_destruction(void *user)
{
    ((kernel *)user)->runs = -1;
}

TEST(a_bad_description_is_refused_with_its_cause)
{
    rig *world = rig_open((rig_options){.rank = 1});
    const kpick_space_desc sound = kernel_describe(&k, world, 5);
    kpick_space_desc desc;
#define assert_space_refused(change, status, cause)                                                \
    kernel_describe(&k, world, 5), desc = sound, (change);                                         \
    assert_refused(kpick_op_add_space(world->op, &desc), status, cause)
    assert_space_refused(desc.name = "a/b", KPICK_ERROR_INVALID, "holds a '/'");
    assert_space_refused(desc.name = NULL, KPICK_ERROR_INVALID, "name");
    assert_space_refused(desc.run = NULL, KPICK_ERROR_INVALID, "run function");
    assert_space_refused(desc.prepare = NULL, KPICK_ERROR_INVALID, "prepare hook");
    assert_space_refused(desc.parameter_count = 0, KPICK_ERROR_INVALID, "1 to 64 parameters");
    assert_space_refused(desc.parameter_count = 65, KPICK_ERROR_LIMIT, "1 to 64 parameters");
    assert_space_refused(k.parameters[1].name = "a", KPICK_ERROR_INVALID, "is taken");
    assert_space_refused(k.parameters[1].count = 0, KPICK_ERROR_INVALID, "\"b\"");
    assert_space_refused(k.parameters[1].count = SIZE_MAX, KPICK_ERROR_LIMIT, "values");
    assert_refused(kpick_op_add_space(world->op, NULL), KPICK_ERROR_INVALID, "desc is NULL");

    char name[200] = "";
    desc = kernel_describe(&k, world, 5);
    k.parameters[0].name = memset(name, 'x', sizeof name - 1);
    k.parameters[1].name = name + 1;
    desc.destroy = count_destruction;
    assert_ok(kpick_op_add_space(world->op, &desc));
    assert_refused(kpick_op_add_space(world->op, &sound), KPICK_ERROR_DUPLICATE, "\"k\"");
    kernel_tune(&k, 5);
    assert_in_range(strlen(kpick_winner(world->op, (int64_t[]){5})), 9, 11);
    rig_close(world);
    assert_int_equal(k.runs, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_keeps_to_its_points_and_ends_in_a_race),
        cmocka_unit_test(building_counts_against_the_budget),
        cmocka_unit_test(a_slow_point_is_cut_short),
        cmocka_unit_test(points_that_fail_or_are_wrong_count_and_never_win),
        cmocka_unit_test(under_isolation_points_may_crash_or_hang),
        cmocka_unit_test(a_space_in_which_nothing_works_says_why_and_is_searched_again),
        cmocka_unit_test(the_budget_holds_where_nothing_builds_and_covers_points_that_were_lost),
        cmocka_unit_test(a_transient_failure_is_retried_and_bad_arguments_end_the_search),
        cmocka_unit_test(the_constraint_may_depend_on_the_shape),
        cmocka_unit_test(spaces_and_impls_share_an_op),
        cmocka_unit_test(a_point_or_a_space_can_be_forced_excluded_or_compared),
        cmocka_unit_test(a_suites_budget_is_shared_among_its_searches),
        cmocka_unit_test(a_bad_description_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
