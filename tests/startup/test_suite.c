/* Tuning a suite: its budget, progress and cancellation. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <kpick/evidence.h>
#include <kpick/suite.h>

#include "support/random.h"
#include "support/rig.h"

enum { OPS = 100 };

static rig *world;
static kpick_suite *suite;
static kpick_op *ops[OPS];
static fake_impl impls[OPS][2]; /* slow, then fast */
static int args_made, args_freed;

static int make_args(const int64_t *shape, void *user, void **args)
{
    (void)user;
    if (shape[0] < 0)
        return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "a negative size");
    *args = calloc(1, sizeof(long));
    args_made++;
    return 0;
}

static void free_args(void *args, void *user)
{
    (void)user;
    free(args);
    args_freed++;
}

static void cost(const int64_t *shape, void *user, double *flops, double *bytes)
{
    (void)user;
    *flops = 1e6 * (double)shape[0];
    *bytes = 0;
}

/* Op i has one case, of shape {i}: the last has the most to gain. */
static void set_up(const char *cache_path, int count, double slow_ns, double fast_ns)
{
    world = rig_open((rig_options){.cache_path = cache_path});
    assert_ok(kpick_suite_create(&suite));
    args_made = args_freed = 0;
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "op %d", i);
        assert_ok(kpick_op_create(
            world->context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .rank = 1}, &ops[i]));
        world->op = ops[i];
        impls[i][0] = (fake_impl){world, "slow", .cost_ns = slow_ns};
        impls[i][1] = (fake_impl){world, "fast", .cost_ns = fast_ns};
        assert_ok(rig_try_add_impl(&impls[i][0], 0, 0));
        assert_ok(rig_try_add_impl(&impls[i][1], 0, 0));
        assert_ok(kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), ops[i],
                                                              make_args, free_args, .cost = cost}));
        assert_ok(kpick_suite_add_case(
            suite, &(kpick_case){sizeof(kpick_case), ops[i], .shape = (int64_t[]){i}}));
    }
}

static void tear_down(void)
{
    assert_int_equal(args_made, args_freed);
    kpick_suite_destroy(suite);
    rig_close(world);
}

static kpick_tune_summary tune(kpick_tune_options options, kpick_status expected)
{
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    options.struct_size = sizeof options;
    assert_int_equal(kpick_suite_tune(suite, &options, &summary), expected);
    assert_int_equal(summary.settled + summary.raced + summary.provisional + summary.unfinished +
                         summary.failed,
                     kpick_suite_case_count(suite));
    return summary;
}

static const char *winner_of(int op)
{
    return kpick_winner(ops[op], (int64_t[]){op});
}

TEST(a_hundred_ops_overrun_50_ms_by_at_most_one_trial_and_go_on_live)
{
    set_up(NULL, OPS, 1.2e6, 1e5);
    double start_ns = world->now_ns;
    kpick_tune_summary summary = tune((kpick_tune_options){.budget_ns = 50000000}, KPICK_OK);
    assert_in_range(world->now_ns - start_ns, 50e6, 50e6 + 1.2e6);
    assert_int_equal(summary.elapsed_ns, world->now_ns - start_ns);
    assert_int_equal(summary.trials, world->runs);
    assert_int_equal(summary.raced, 5);
    assert_int_equal(args_made, 6);
    for (int i = 0; i < OPS; i++)
        assert_int_equal(winner_of(i) != NULL, i >= 95);

    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(ops[94], (int64_t[]){94}, &plan));
    long fast_runs = impls[94][1].runs;
    assert_ok(kpick_plan_call(plan, NULL));
    assert_int_equal(impls[94][1].runs, fast_runs + 1);

    for (int i = 0; i < OPS; i++) {
        for (int call = 0; call < 20; call++)
            assert_ok(kpick_call(ops[i], (int64_t[]){i}, NULL));
        assert_string_equal(winner_of(i), "fast");
        assert_int_equal(impls[i][0].runs, 7);
    }
    tear_down();
}

TEST(a_race_cut_short_in_its_warmups_serves_the_faster_of_them)
{
    set_up(NULL, 1, 1e6, 1e5);
    assert_int_equal(tune((kpick_tune_options){.budget_ns = 1050000}, KPICK_OK).unfinished, 1);
    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(ops[0], (int64_t[]){0}, &plan));
    assert_ok(kpick_plan_call(plan, NULL));
    assert_int_equal(impls[0][1].runs, 2);
    tear_down();
}

static void noisy(fake_impl *self)
{
    rig_work(world, self->cost_ns * (1 + 0.15 * random_unit(&world->random)));
}

TEST(a_near_tie_does_not_starve_the_other_cases_and_gets_what_is_left)
{
    set_up(NULL, 10, 1e6, 1e5);
    impls[9][0].cost_ns = impls[9][1].cost_ns = 1e6;
    impls[9][0].behave = impls[9][1].behave = noisy;
    kpick_tune_summary summary = tune((kpick_tune_options){.budget_ns = 150000000}, KPICK_OK);
    assert_int_equal(summary.raced, 9);
    assert_int_equal(summary.provisional, 1);
    assert_true(summary.elapsed_ns >= 150000000);
    tear_down();
}

TEST(shards_split_the_cases_by_cost_and_cover_each_once)
{
    set_up(NULL, 9, 1e6, 1e5);
    uint64_t raced = 0;
    for (uint32_t shard = 0; shard < 4; shard++) {
        kpick_tune_summary summary = {.struct_size = sizeof summary};
        kpick_tune_options options = {sizeof options, .shard = shard, .shard_count = 4};
        assert_ok(kpick_suite_tune(suite, &options, &summary));
        assert_int_equal(summary.settled, 0);
        raced += summary.raced;
        int decided_cost = 0;
        for (int i = 0; i < 9; i++)
            decided_cost += winner_of(i) ? i : 0;
        assert_int_equal(decided_cost, 9 * (shard + 1));
    }
    assert_int_equal(raced, 9);
    assert_refused(kpick_suite_tune(
                       suite, &(kpick_tune_options){sizeof(kpick_tune_options), .shard = 1}, NULL),
                   KPICK_ERROR_INVALID, "no shard 1 of 1");
    tear_down();
}

TEST(calls_weigh_in_what_goes_first)
{
    set_up(NULL, 3, 1e6, 1e5);
    kpick_suite_clear_cases(suite, ops[1]);
    kpick_case often = {sizeof often, ops[1], (int64_t[]){1}, .bytes = 1000, .calls = 1e6};
    assert_ok(kpick_suite_add_case(suite, &often));
    assert_ptr_equal(kpick_suite_case_at(suite, 2)->op, ops[1]);
    assert_float_equal(kpick_suite_case_at(suite, 1)->flops, 2e6, 0);
    tune((kpick_tune_options){.budget_ns = 9000000}, KPICK_OK);
    assert_non_null(winner_of(1));
    assert_null(winner_of(2));
    tear_down();
}

TEST(a_warm_cache_runs_no_impl_and_makes_no_arguments)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    for (int warm = 0; warm < 2; warm++) {
        set_up(path, OPS, 1e6, 1e5);
        kpick_tune_summary summary = tune((kpick_tune_options){.budget_ns = warm}, KPICK_OK);
        assert_int_equal(warm ? summary.settled : summary.raced, OPS);
        assert_int_equal(world->runs + args_made == 0, warm);
        assert_string_equal(winner_of(0), "fast");
        tear_down();
    }
    unlink(path);
}

TEST(a_cache_that_a_power_cut_left_as_zeros_works_again)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    assert_int_equal(truncate(path, 4096), 0);
    for (int warm = 0; warm < 2; warm++) {
        set_up(path, 1, 1e6, 1e5);
        assert_int_equal(tune((kpick_tune_options){0}, KPICK_OK).settled, warm);
        tear_down();
    }
    unlink(path);
}

TEST(decisions_cross_through_memory)
{
    char *text;
    size_t size;
    set_up(NULL, 3, 1e6, 1e5);
    tune((kpick_tune_options){0}, KPICK_OK);
    assert_ok(kpick_cache_export(world->context, &text, &size));
    assert_int_equal(strlen(text), size);
    tear_down();

    set_up(NULL, 3, 1e6, 1e5);
    kpick_plan *plan;
    assert_ok(kpick_plan_get_serve_only(ops[1], (int64_t[]){1}, &plan));
    assert_refused(kpick_cache_import(world->context, "a shopping list\n", 16), KPICK_ERROR_INVALID,
                   "cache");
    assert_ok(kpick_cache_import(world->context, text, size));
    assert_ok(kpick_plan_call(plan, NULL));
    assert_int_equal(impls[1][1].runs, 1);
    assert_int_equal(tune((kpick_tune_options){0}, KPICK_OK).settled, 3);
    free(text);
    tear_down();
}

static bool count_reports(const kpick_progress *progress, void *user)
{
    long *counts = user;
    counts[progress->impl ? progress->first_run : 2]++;
    assert_int_equal(progress->cases_done, counts[2]);
    assert_int_equal(progress->current->shape[0], 4 - counts[2] + !progress->impl);
    assert_int_equal(progress->case_count, 5);
    return counts[2] < 2 || !progress->impl;
}

TEST(progress_tells_of_each_trial_and_case_and_can_cancel)
{
    set_up(NULL, 5, 1e6, 1e5);
    long counts[3] = {0};
    kpick_tune_summary summary = tune(
        (kpick_tune_options){.progress = count_reports, .user = counts}, KPICK_ERROR_CANCELLED);
    assert_int_equal(summary.raced, 2);
    assert_int_equal(counts[1], 5);
    assert_int_equal(counts[0] + counts[1] - 1, world->runs);

    kpick_suite_cancel(suite);
    assert_int_equal(tune((kpick_tune_options){0}, KPICK_ERROR_CANCELLED).trials, 0);
    assert_int_equal(tune((kpick_tune_options){0}, KPICK_OK).raced, 3);
    tear_down();
}

TEST(a_case_that_fails_is_reported_and_the_rest_go_on)
{
    set_up(NULL, 3, 1e6, 1e5);
    impls[2][0].code = impls[2][1].code = 5;
    assert_ok(kpick_suite_add_case(
        suite, &(kpick_case){sizeof(kpick_case), ops[0], .shape = (int64_t[]){-1}}));
    kpick_tune_summary summary = tune((kpick_tune_options){0}, KPICK_ERROR_IMPL_FAILED);
    assert_contains(kpick_last_error(), "op 2 {2}");
    assert_contains(world->log,
                    "op 0 {-1}: making its arguments failed with code 22: a negative size");
    assert_int_equal(summary.failed, 2);
    assert_int_equal(summary.raced, 2);
    tear_down();
}

static sem_t tuner_paused, caller_done;

/* The rig is not thread safe, so the two threads take turns, in the middle of each race. */
static bool let_the_caller_run(const kpick_progress *progress, void *user)
{
    (void)progress;
    (void)user;
    sem_post(&tuner_paused);
    sem_wait(&caller_done);
    return true;
}

static void *tune_in_background(void *status)
{
    kpick_tune_options options = {sizeof options, .progress = let_the_caller_run};
    *(kpick_status *)status = kpick_suite_tune(suite, &options, NULL);
    sem_post(&tuner_paused);
    return NULL;
}

TEST(the_application_dispatches_while_a_thread_tunes)
{
    set_up(NULL, 3, 1e6, 1e5);
    sem_init(&tuner_paused, 0, 0);
    sem_init(&caller_done, 0, 0);
    kpick_status status = KPICK_ERROR_INVALID;
    pthread_t tuner;
    assert_int_equal(pthread_create(&tuner, NULL, tune_in_background, &status), 0);
    long x = 0, calls = 0;
    for (sem_wait(&tuner_paused); status == KPICK_ERROR_INVALID && calls < 1000;
         sem_wait(&tuner_paused)) {
        assert_ok(kpick_call(ops[calls % 3], (int64_t[]){calls % 3}, &x));
        calls++;
        sem_post(&caller_done);
    }
    pthread_join(tuner, NULL);
    assert_int_equal(status, KPICK_OK);
    assert_int_equal(x, calls);
    for (int i = 0; i < 3; i++)
        assert_string_equal(winner_of(i), "fast");
    tear_down();
}

TEST(bad_cases_are_refused)
{
    set_up(NULL, 1, 1, 1);
    kpick_op *stranger;
    assert_ok(kpick_op_find(world->context, "op", &stranger));
    const size_t size = sizeof(kpick_case);
    assert_refused(kpick_suite_add_case(suite, &(kpick_case){size, .op = stranger}),
                   KPICK_ERROR_NOT_FOUND, "before its cases");
    assert_refused(kpick_suite_add_case(suite, &(kpick_case){size, .op = ops[0]}),
                   KPICK_ERROR_INVALID, "shape is NULL");
    assert_refused(
        kpick_suite_add_case(suite, &(kpick_case){size, ops[0], (int64_t[]){1}, .flops = -1}),
        KPICK_ERROR_INVALID, "not negative");
    assert_refused(
        kpick_suite_add_op(suite, &(kpick_suite_op){sizeof(kpick_suite_op), .op = ops[0]}),
        KPICK_ERROR_DUPLICATE, "op 0");
    assert_refused(kpick_suite_tune(suite, NULL, &(kpick_tune_summary){0}), KPICK_ERROR_INVALID,
                   "struct_size");
    assert_refused(kpick_suite_tune(NULL, NULL, NULL), KPICK_ERROR_INVALID, "suite is NULL");
    assert_int_equal(world->runs, 0);
    tear_down();
}

TEST(a_shipped_cache_sits_under_the_writable_one_and_shapes_are_logged)
{
    char shipped[] = "/tmp/kpick-test-XXXXXX", writable[] = "/tmp/kpick-test-XXXXXX",
         shapes[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(shipped));
    close(mkstemp(writable));
    int log = mkstemp(shapes);
    set_up(shipped, 1, 1e6, 1e5);
    tune((kpick_tune_options){0}, KPICK_OK);
    tear_down();

    setenv("KPICK_SHIPPED_CACHE", shipped, 1);
    setenv("KPICK_SHAPE_LOG", shapes, 1);
    set_up(writable, 2, 1e6, 1e5);
    unsetenv("KPICK_SHIPPED_CACHE");
    unsetenv("KPICK_SHAPE_LOG");
    kpick_tune_summary summary = tune((kpick_tune_options){0}, KPICK_OK);
    assert_int_equal(summary.settled, 1);
    assert_int_equal(summary.raced, 1);
    tear_down();

    char logged[64] = "";
    assert_true(read(log, logged, sizeof logged - 1) > 0);
    assert_string_equal(logged, "\"op 1\",1\n\"op 0\",0\n");
    close(log);
    unlink(shipped);
    unlink(writable);
    unlink(shapes);
}

TEST(a_tool_can_read_back_hooks_policies_and_support)
{
    set_up(NULL, 2, 2000, 1000);
    const kpick_suite_op *hooks = kpick_suite_hooks(suite, ops[1]);
    assert_true(hooks->op == ops[1] && hooks->make_args == make_args && hooks->cost == cost);
    assert_null(kpick_suite_hooks(suite, NULL));
    assert_null(kpick_suite_hooks(NULL, ops[1]));

    kpick_policy policy = {sizeof policy, .active_trials = 3, .timeout_ns = 5};
    assert_ok(kpick_op_set_policy(ops[1], &policy));
    policy = (kpick_policy){sizeof policy, .max_trials = 9};
    assert_ok(kpick_op_get_policy(ops[1], &policy));
    assert_true(policy.active_trials == 3 && policy.max_trials == 0);
    assert_true(policy.timeout_ns == 5 && policy.first_run_timeout_ns == 60);
    policy = (kpick_policy){offsetof(kpick_policy, timeout_ns), .timeout_ns = 7};
    assert_ok(kpick_op_get_policy(ops[1], &policy));
    assert_true(policy.active_trials == 3 && policy.timeout_ns == 7);
    assert_refused(kpick_op_get_policy(ops[1], NULL), KPICK_ERROR_INVALID, "out");

    fake_impl even = {world, "even", .multiple_of = 2}, elsewhere = {world, .name = "elsewhere"};
    assert_ok(rig_try_add_impl(&even, 0, 0));
    assert_ok(rig_try_add_impl(&elsewhere, 0, KPICK_ARCH_CUDA));
    assert_true(kpick_op_impl_supports(ops[1], 2, (int64_t[]){4}));
    assert_false(kpick_op_impl_supports(ops[1], 2, (int64_t[]){5}));
    assert_false(kpick_op_impl_supports(ops[1], 2, NULL));
    assert_false(kpick_op_impl_supports(ops[1], 3, (int64_t[]){4}));
    assert_false(kpick_op_impl_supports(ops[1], 4, (int64_t[]){4}));
    assert_false(kpick_op_impl_supports(NULL, 0, NULL));
    tear_down();
}

static bool take_first_decision(const kpick_progress *news, void *decision)
{
    if (!news->impl)
        assert_ok(kpick_suite_decision_get(suite, news->case_index, decision));
    return news->impl != NULL;
}

TEST(progress_leads_to_a_decision_with_the_time_of_the_exact_shape)
{
    set_up(NULL, 4, 60000, 30000);
    assert_ok(kpick_op_set_buckets(
        ops[3], &(kpick_buckets){sizeof(kpick_buckets), .steps = (int64_t[]){4}}));
    kpick_decision *decision = NULL;
    kpick_tune_options options = {sizeof options, .progress = take_first_decision,
                                  .user = &decision};
    assert_int_equal(kpick_suite_tune(suite, &options, NULL), KPICK_ERROR_CANCELLED);
    assert_string_equal(decision->op, "op 3");
    assert_float_equal(decision->estimate_ns, 40000, 1);
    assert_float_equal(decision->shape_estimate_ns, 30000, 1);
    kpick_decision_destroy(decision);
    tear_down();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_ops_overrun_50_ms_by_at_most_one_trial_and_go_on_live),
        cmocka_unit_test(a_race_cut_short_in_its_warmups_serves_the_faster_of_them),
        cmocka_unit_test(a_near_tie_does_not_starve_the_other_cases_and_gets_what_is_left),
        cmocka_unit_test(shards_split_the_cases_by_cost_and_cover_each_once),
        cmocka_unit_test(calls_weigh_in_what_goes_first),
        cmocka_unit_test(a_warm_cache_runs_no_impl_and_makes_no_arguments),
        cmocka_unit_test(a_cache_that_a_power_cut_left_as_zeros_works_again),
        cmocka_unit_test(decisions_cross_through_memory),
        cmocka_unit_test(progress_tells_of_each_trial_and_case_and_can_cancel),
        cmocka_unit_test(a_case_that_fails_is_reported_and_the_rest_go_on),
        cmocka_unit_test(the_application_dispatches_while_a_thread_tunes),
        cmocka_unit_test(bad_cases_are_refused),
        cmocka_unit_test(a_shipped_cache_sits_under_the_writable_one_and_shapes_are_logged),
        cmocka_unit_test(progress_leads_to_a_decision_with_the_time_of_the_exact_shape),
        cmocka_unit_test(a_tool_can_read_back_hooks_policies_and_support),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
