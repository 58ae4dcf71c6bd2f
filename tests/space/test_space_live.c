/* Live calls on an op with spaces, which never search. */
#include <errno.h>
#include <pthread.h>

#include "space/kernel.h"

static kernel k;

TEST(with_no_search_a_plain_impl_serves_or_else_one_point_is_built)
{
    for (int has_impl = 0; has_impl < 2; has_impl++) {
        rig *world = kernel_open(&k, (rig_options){0}, 40);
        if (has_impl)
            rig_add(world, "plain", 1e7);
        kernel_call(&k, 5, 5000);
        assert_int_equal(k.prepares, !has_impl);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){5}),
                            has_impl ? "plain" : "k/a=0/b=0/c=0/d=0");
        assert_true(has_impl || kpick_verdict_of(world->op, (int64_t[]){5}) == KPICK_PROVISIONAL);
        kpick_plan *plan;
        assert_ok(kpick_plan_get(world->op, (int64_t[]){5}, &plan));
        kernel_tune(&k, 5);
        assert_ok(kpick_plan_call(plan, NULL));
        assert_true(kernel_cost_ns(k.last_run, (int64_t[]){5}) < 1.2 * KERNEL_BEST_NS);
        rig_close(world);
        assert_int_equal(k.states, 0);
    }
}

static int build_few(kernel *self, const int64_t *point)
{
    (void)self;
    return point[0] % 4 == 3 ? 0 : ENOEXEC;
}

TEST(a_call_goes_on_to_another_point_if_the_first_does_not_build)
{
    rig *world = kernel_open(&k, (rig_options){0}, 40);
    k.on_prepare = build_few;
    kernel_call(&k, 5, 100);
    assert_true(k.last_run[0] % 4 == 3 && k.runs == 100 && k.states == 1);
    rig_close(world);
}

TEST(a_new_shape_is_served_by_its_nearest_neighbours_winner)
{
    for (int has_impl = 0; has_impl < 2; has_impl++) {
        rig *world = kernel_open(&k, (rig_options){0}, 60);
        if (has_impl)
            rig_add(world, "plain", 1e6);
        kernel_tune(&k, 34);
        kernel_tune(&k, 1036);
        for (int64_t size = 35; size < 2000; size += 1002) {
            kernel_forget_builds(&k);
            double start_ns = world->now_ns;
            kernel_call(&k, size, 3000);
            assert_int_equal(k.prepares, 1);
            assert_int_equal(k.first_built[0], size % 16 - 1);
            assert_true(world->now_ns - start_ns < 1e9 + 3000 * 1.35 * KERNEL_BEST_NS);
        }
        rig_close(world);
    }
}

TEST(another_neighbours_winner_takes_over_once_it_can_be_paid_for)
{
    for (int is_dear = 0; is_dear < 2; is_dear++) {
        rig *world = kernel_open(&k, (rig_options){0}, 60);
        k.build_ns = is_dear ? 1e8 : 1e4;
        kernel_tune(&k, 34);
        kernel_tune(&k, 1036);
        kernel_forget_builds(&k);
        kernel_call(&k, 44, 1000);
        assert_int_equal(k.distinct, 2 - is_dear);
        kernel_call(&k, 44, 40000);
        assert_true(k.distinct == 2 && kernel_regret(&k, 44) == 1);
        rig_close(world);
    }
}

TEST(shapes_that_come_and_go_do_not_each_wait_for_a_dear_build)
{
    for (int is_dear = 0; is_dear < 2; is_dear++) {
        rig *world = kernel_open(&k, (rig_options){0}, 40);
        const fake_impl *plain = rig_add(world, "plain", 1e6);
        kernel_tune(&k, 5);
        kernel_forget_builds(&k);
        k.build_ns = is_dear ? 1e9 : 1e3;
        for (int64_t size = 21; size < 21 + 16 * 100; size += 16)
            kernel_call(&k, size, 10);
        assert_in_range(k.prepares, is_dear ? 1 : 100, is_dear ? 8 : 100);
        assert_true(is_dear || plain->runs < 50);
        kernel_call(&k, 8005, 5000);
        assert_true(kernel_regret(&k, 8005) < 1.2);
        rig_close(world);
    }
}

TEST(a_search_starts_from_what_its_neighbours_found)
{
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    kernel_tune(&k, 34);
    kernel_forget_builds(&k);
    kernel_tune(&k, 35);
    assert_memory_equal(k.first_built, kpick_winning_point(world->op, (int64_t[]){34}),
                        sizeof k.first_built);
    assert_true(kernel_regret(&k, 35) == 1);
    rig_close(world);
}

static int wrong_on_odd(kernel *self, const int64_t *point, float *result)
{
    *result = point[1] == 11 && self->build_ns == 1 ? 2 : 1;
    return 0;
}

TEST(a_neighbours_point_is_checked_before_it_serves)
{
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    kernel_add_check(world);
    k.on_run = wrong_on_odd;
    kernel_tune(&k, 34);
    k.build_ns = 1;
    for (int i = 0; i < 500; i++) {
        float result = 0;
        assert_ok(kpick_call(world->op, (int64_t[]){35}, &result));
        assert_true(result == 1);
    }
    assert_contains(world->log, "is rejected");
    rig_close(world);
}

static bool same_parity(const int64_t *point, const int64_t *shape)
{
    return point[3] == shape[0] % 2;
}

TEST(in_a_bucket_a_point_runs_only_on_the_shapes_that_it_allows)
{
    rig *world = kernel_open(&k, (rig_options){0}, 40);
    k.allows = same_parity;
    assert_ok(kpick_op_set_buckets(
        world->op, &(kpick_buckets){sizeof(kpick_buckets), .steps = (int64_t[]){64}}));
    kernel_tune(&k, 37);
    for (int i = 0; i < 600; i++)
        kernel_call(&k, 33 + i % 20, 1);
    assert_in_range(k.distinct, 40, 41);
    rig_close(world);
}

static bool has_low_b_on_odd_sizes(const int64_t *point, const int64_t *shape)
{
    return shape[0] % 2 == 0 || point[1] < 8;
}

TEST(a_shape_that_refuses_every_finalist_gets_the_best_point_tried_that_allows_it)
{
    for (int in_bucket = 0; in_bucket < 2; in_bucket++) {
        rig *world = kernel_open(&k, (rig_options){0}, 100);
        k.allows = has_low_b_on_odd_sizes;
        if (in_bucket) {
            rig_add(world, "plain", 1e7);
            assert_ok(kpick_op_set_buckets(
                world->op, &(kpick_buckets){sizeof(kpick_buckets), .steps = (int64_t[]){64}}));
        }
        kernel_tune(&k, 36);
        assert_true(!in_bucket || !kpick_winner(world->op, (int64_t[]){37}));
        long runs = k.runs;
        kernel_call(&k, 37, 1);
        assert_int_equal(k.runs, runs + 1);
        assert_true(kernel_cost_ns(k.last_run, (int64_t[]){37}) < 2.5 * KERNEL_BEST_NS);
        rig_close(world);
    }
}

TEST(a_trigger_builds_no_finalist_again)
{
    rig *world = kernel_open(&k, (rig_options){0}, 60);
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 200});
    kernel_tune(&k, 5);
    kernel_forget_builds(&k);
    kernel_call(&k, 5, 3000);
    assert_int_equal(k.prepares, 0);
    rig_close(world);
}

static int build_shared(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape, (void)user;
    *state = (void *)point;
    return 0;
}

static int run_shared(void *args, const kpick_launch *launch)
{
    for (volatile int64_t i = 0; i < 300 * (1 + *(int64_t *)launch->state); i++)
        continue;
    ++*(long *)args;
    return 0;
}

static kpick_op *open_shared(kpick_context **context,
                             bool (*allows)(const int64_t *, const int64_t *, void *))
{
    kpick_op *op;
    assert_ok(kpick_context_create(
        &(kpick_context_options){sizeof(kpick_context_options), .cache_path = ""}, context));
    assert_ok(
        kpick_op_create(*context, &(kpick_op_desc){sizeof(kpick_op_desc), "op", .rank = 1}, &op));
    kpick_space_desc desc = kernel_describe(&k, NULL, 20);
    desc.allows = allows ? allows : desc.allows;
    desc.prepare = build_shared;
    desc.release = NULL;
    desc.run = run_shared;
    assert_ok(kpick_op_add_space(op, &desc));
    return op;
}

static void *tune_and_call(void *op)
{
    for (int64_t size = 0; size < 4; size++) {
        long done = 0;
        for (int i = 0; i < 300; i++)
            kpick_call(op, (int64_t[]){size + i % 3}, &done);
        if (done != 300 || kpick_tune(op, &size, &done) != KPICK_OK)
            return op;
    }
    return NULL;
}

TEST(threads_may_call_while_others_search)
{
    kpick_context *context;
    kpick_op *op = open_shared(&context, NULL);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, tune_and_call, op), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    /* One thread's search may have reopened what another had decided. */
    for (int64_t size = 0; size < 4; size++) {
        assert_ok(kpick_tune(op, &size, &(long){0}));
        assert_non_null(kpick_winner(op, &size));
    }
    kpick_context_destroy(context);
}

static kpick_op *asking_op;
static kpick_status meanwhile;

/* The call stands for another thread's, while the first is looking for a point. */
static bool allows_and_calls(const int64_t *point, const int64_t *shape, void *user)
{
    (void)point, (void)user;
    kpick_op *op = asking_op;
    asking_op = NULL;
    if (op)
        meanwhile = kpick_call(op, shape, &(long){0});
    return true;
}

TEST(a_call_is_served_while_another_looks_for_a_point)
{
    kpick_context *context;
    kpick_op *op = open_shared(&context, allows_and_calls);
    asking_op = op;
    meanwhile = KPICK_ERROR_CANCELLED;
    assert_ok(kpick_call(op, (int64_t[]){1}, &(long){0}));
    assert_int_equal(meanwhile, KPICK_OK);
    kpick_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_search_a_plain_impl_serves_or_else_one_point_is_built),
        cmocka_unit_test(a_call_goes_on_to_another_point_if_the_first_does_not_build),
        cmocka_unit_test(a_new_shape_is_served_by_its_nearest_neighbours_winner),
        cmocka_unit_test(another_neighbours_winner_takes_over_once_it_can_be_paid_for),
        cmocka_unit_test(shapes_that_come_and_go_do_not_each_wait_for_a_dear_build),
        cmocka_unit_test(a_search_starts_from_what_its_neighbours_found),
        cmocka_unit_test(a_neighbours_point_is_checked_before_it_serves),
        cmocka_unit_test(in_a_bucket_a_point_runs_only_on_the_shapes_that_it_allows),
        cmocka_unit_test(
            a_shape_that_refuses_every_finalist_gets_the_best_point_tried_that_allows_it),
        cmocka_unit_test(a_trigger_builds_no_finalist_again),
        cmocka_unit_test(threads_may_call_while_others_search),
        cmocka_unit_test(a_call_is_served_while_another_looks_for_a_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
