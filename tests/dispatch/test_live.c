/* Live mode: one run a call, exact counts, and the triggers that race again. */
#include "support/rig.h"

static rig *slow_and_fast(void)
{
    rig *world = rig_open((rig_options){0});
    rig_add(world, "slow", 10000);
    rig_add(world, "fast", 1000);
    return world;
}

TEST(each_call_does_the_work_once_through_every_race)
{
    rig *world = slow_and_fast();
    rig_add(world, "picky", 10)->code = KPICK_DECLINE;
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 50, .watch_every = 4});
    long x = 0;
    for (int i = 0; i < 1000; i++)
        assert_ok(kpick_call(world->op, NULL, &x));
    assert_int_equal(x, 1000);
    assert_true(rig_decision(world).races > 5);
    rig_close(world);
}

TEST(each_shape_has_its_own_winner)
{
    rig *world = rig_open((rig_options){.rank = 2});
    fake_impl *a = rig_add(world, "a", 0), *b = rig_add(world, "b", 0);
    const int64_t shapes[2][2] = {{1, INT64_MIN}, {INT64_MIN, 1}};
    for (int i = 0; i < 80; i++) {
        a->cost_ns = i % 2 ? 5000 : 1000;
        b->cost_ns = i % 2 ? 1000 : 5000;
        assert_ok(kpick_call(world->op, shapes[i % 2], NULL));
    }
    assert_string_equal(kpick_winner(world->op, shapes[0]), "a");
    assert_string_equal(kpick_winner(world->op, shapes[1]), "b");
    assert_null(kpick_winner(world->op, (int64_t[]){1, 1}));
    rig_close(world);
}

static int check_shape(void *args, const kpick_launch *launch)
{
    assert_int_equal(launch->struct_size, sizeof *launch);
    assert_memory_equal(launch->shape, args, *(size_t *)launch->user * sizeof(int64_t));
    return 0;
}

TEST(every_rank_tells_its_shapes_apart)
{
    for (size_t rank = 1; rank <= KPICK_MAX_RANK; rank++) {
        rig *world = rig_open((rig_options){.rank = rank});
        kpick_impl_desc desc = {sizeof desc, "check", .run = check_shape, .user = &rank};
        assert_ok(kpick_op_add(world->op, &desc));
        for (size_t i = 0; i < 2 * rank * 64; i++) {
            int64_t shape[KPICK_MAX_RANK] = {0};
            shape[i / 64 % rank] = (int64_t)(UINT64_C(1) << i % 64);
            assert_ok(kpick_call(world->op, shape, shape));
        }
        assert_int_equal(kpick_op_shape_count(world->op), rank * 64);
        rig_close(world);
    }
}

TEST(a_final_verdict_stays_and_its_losers_take_little_time)
{
    rig *world = slow_and_fast();
    rig_decide(world);
    long slow_runs = world->impls[0].runs, reads = world->clock_reads;
    double start_ns = world->now_ns;
    rig_call(world, 100000);
    assert_decided(world, "fast", KPICK_CLEAR);
    assert_int_equal(rig_decision(world).races, 1);
    assert_true(world->impls[0].runs > slow_runs);
    assert_true(world->now_ns - start_ns < 1.02 * 100000 * world->impls[1].cost_ns);
    assert_in_range(world->clock_reads - reads, 1, 3000);
    rig_close(world);
}

TEST(exact_counts_are_exact)
{
    for (long case_number = 0; case_number < 3L * 4 * 3; case_number++) {
        long warmup = case_number % 3, active = 1 + case_number / 3 % 4,
             impls = 2 + case_number / 12;
        rig *world = rig_open((rig_options){.seed = (uint64_t)case_number});
        for (long i = 0; i < impls; i++)
            rig_add(world, (char[]){(char)('a' + i), 0}, i == 1 ? 1000 : 1e6);
        rig_set_policy(world, (kpick_policy){.warmup_trials = warmup, .active_trials = active});
        assert_int_equal(rig_decide(world), (warmup + active) * impls);
        assert_winner(world, "b");
        assert_int_equal(rig_evidence(world, "a").samples, active);
        rig_call(world, 30000);
        for (long i = 0; i < impls; i++)
            assert_int_equal(world->impls[i].runs, warmup + active + (i == 1 ? 30000 : 0));
        rig_close(world);
    }
}

TEST(later_races_have_their_own_warmup_count)
{
    rig *world = slow_and_fast();
    rig_set_policy(world, (kpick_policy){.warmup_trials = 3, .active_trials = 2});
    assert_int_equal(rig_decide(world), 10);
    assert_ok(kpick_rerace(world->op, NULL));
    assert_int_equal(rig_decide(world), 4);

    rig_set_policy(world, (kpick_policy){.rerace_warmup_trials = 1, .active_trials = 2});
    assert_ok(kpick_rerace_all(world->op));
    assert_int_equal(rig_decide(world), 6);
    rig_close(world);
}

static void slow_at_first(fake_impl *self)
{
    rig_work(self->world, self->runs < 2 ? 1e7 : self->cost_ns);
}

TEST(warmups_are_not_samples)
{
    rig *world = slow_and_fast();
    world->impls[1].behave = slow_at_first;
    rig_set_policy(world, (kpick_policy){.warmup_trials = 2, .active_trials = 1});
    rig_decide(world);
    assert_winner(world, "fast");
    rig_close(world);
}

TEST(one_supported_impl_needs_no_trials_and_none_is_an_error)
{
    rig *world = rig_open((rig_options){.rank = 2});
    assert_refused(kpick_call(world->op, (int64_t[]){7, 9}, NULL), KPICK_ERROR_UNSUPPORTED,
                   "op {7, 9}: the op has no impls");
    fake_impl *small = rig_add(world, "small", 1), *medium = rig_add(world, "medium", 1000);
    small->has_limit = medium->has_limit = true;
    small->limit = 4;
    medium->limit = 8;
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 1, .watch_every = 1});

    for (int i = 0; i < 5; i++)
        assert_ok(kpick_call(world->op, (int64_t[]){7, 9}, NULL));
    assert_ok(kpick_tune(world->op, (int64_t[]){8, 0}, NULL));
    assert_string_equal(kpick_winner(world->op, (int64_t[]){8, 0}), "medium");
    assert_int_equal(kpick_verdict_of(world->op, (int64_t[]){7, 9}), KPICK_CLEAR);
    assert_int_equal(world->runs, 5);
    assert_int_equal(world->clock_reads, 0);

    const int64_t large[] = {9, -1};
    kpick_plan *plan;
    const char *cause = "op {9, -1}: no impl supports this shape";
    assert_refused(kpick_call(world->op, large, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_refused(kpick_tune(world->op, large, NULL), KPICK_ERROR_UNSUPPORTED, cause);
    assert_refused(kpick_plan_get(world->op, large, &plan), KPICK_ERROR_UNSUPPORTED, cause);
    assert_null(plan);
    rig_close(world);
}

TEST(the_call_trigger_fires_after_that_many_calls_and_ignores_time)
{
    rig *world = slow_and_fast();
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 100});
    rig_decide(world);
    long reads = world->clock_reads;
    world->impls[1].cost_ns = 1e11;
    rig_call(world, 100);
    assert_int_equal(world->clock_reads, reads);
    assert_false(rig_decision(world).racing);

    rig_call(world, 1);
    assert_true(rig_decision(world).racing);
    assert_winner(world, "fast");
    rig_call(world, 30);
    assert_decided(world, "slow", KPICK_CLEAR);
    rig_close(world);
}

TEST(the_time_trigger_fires_after_that_long_and_ignores_calls)
{
    rig *world = slow_and_fast();
    rig_set_policy(world, (kpick_policy){.rerace_after_ns = 1000000000});
    rig_decide(world);
    double decided_ns = world->now_ns;
    rig_call(world, 200000);
    rig_work(world, 0.999e9 - (world->now_ns - decided_ns));
    rig_call(world, 1);
    assert_int_equal(rig_decision(world).races, 1);
    assert_false(rig_decision(world).racing);

    rig_work(world, 0.001e9);
    rig_call(world, 1000);
    assert_int_equal(rig_decision(world).races, 2);
    rig_close(world);
}

TEST(a_trigger_can_be_set_and_lifted_after_the_decision)
{
    rig *world = slow_and_fast();
    rig_decide(world);
    rig_call(world, 500);
    rig_set_policy(world, (kpick_policy){.rerace_after_calls = 100});
    rig_call(world, 100);
    assert_false(rig_decision(world).racing);
    rig_call(world, 50);
    assert_int_equal(rig_decision(world).races, 2);

    assert_ok(kpick_op_set_policy(world->op, NULL));
    rig_call(world, 1000);
    assert_int_equal(rig_decision(world).races, 2);
    rig_close(world);
}

TEST(adding_an_impl_reopens_only_the_shapes_that_it_supports)
{
    rig *world = rig_open((rig_options){.rank = 1});
    rig_add(world, "slow", 10000);
    rig_add(world, "fast", 1000);
    const int64_t small[] = {1}, large[] = {100};
    assert_ok(kpick_tune(world->op, small, NULL));
    assert_ok(kpick_tune(world->op, large, NULL));

    fake_impl *added = rig_add(world, "fastest", 100);
    added->has_limit = true;
    added->limit = 10;
    assert_null(kpick_winner(world->op, small));
    assert_string_equal(kpick_winner(world->op, large), "fast");
    for (int i = 0; i < 40; i++)
        assert_ok(kpick_call(world->op, small, NULL));
    assert_string_equal(kpick_winner(world->op, small), "fastest");
    rig_close(world);
}

static uint64_t order_of_trials(uint64_t seed)
{
    rig *world = rig_open((rig_options){.seed = seed});
    for (int i = 0; i < 4; i++)
        rig_add(world, (char[]){(char)('a' + i), 0}, 1000 * (i + 1));
    uint64_t digest = 0;
    while (!kpick_winner(world->op, NULL)) {
        rig_call(world, 1);
        digest = digest * 31 + (uint64_t)world->now_ns;
    }
    rig_close(world);
    return digest;
}

TEST(the_seed_decides_the_order)
{
    assert_int_equal(order_of_trials(1), order_of_trials(1));
    assert_int_not_equal(order_of_trials(1), order_of_trials(2));
}

static void call_inner(fake_impl *self)
{
    assert_ok(kpick_call(self->world->scenario, NULL, NULL));
}

static int inner_run(void *args, const kpick_launch *launch)
{
    (void)args;
    const fake_impl *cost = launch->user;
    rig_work(cost->world, cost->cost_ns);
    return 0;
}

TEST(an_impl_is_not_charged_for_the_race_inside_it)
{
    rig *world = rig_open((rig_options){0});
    kpick_op *inner;
    assert_ok(kpick_op_create(world->context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "in"},
                              &inner));
    fake_impl costs[6];
    for (int i = 0; i < 6; i++) {
        costs[i] = (fake_impl){world, {(char)('a' + i)}, .cost_ns = i ? 20000 : 1000};
        kpick_impl_desc desc = {sizeof desc, costs[i].name, .run = inner_run, .user = &costs[i]};
        assert_ok(kpick_op_add(inner, &desc));
    }
    world->scenario = inner;
    rig_add(world, "plain", 2000);
    rig_add(world, "nested", 0)->behave = call_inner;
    rig_decide(world);
    assert_decided(world, "nested", KPICK_CLEAR);
    rig_close(world);
}

TEST(shapes_past_the_limit_are_served_well_and_not_listed)
{
    rig *world = rig_open((rig_options){.rank = 1});
    fake_impl *first = rig_add(world, "first", 10), *usual = rig_add_default(world, "usual", 100);
    rig_set_policy(world, (kpick_policy){.max_shapes = 10});
    long x = 0;
    for (int64_t n = 0; n < 1000; n++)
        assert_ok(kpick_call(world->op, &n, &x));
    assert_int_equal(x, 1000);
    assert_int_equal(kpick_op_shape_count(world->op), 10);
    assert_true(first->runs >= 980);

    const int64_t unseen[] = {-1};
    usual->code = KPICK_DECLINE;
    first->code = 5;
    assert_refused(kpick_call(world->op, unseen, &x), KPICK_ERROR_IMPL_FAILED, "\"first\" failed");
    first->code = KPICK_DECLINE;
    assert_refused(kpick_call(world->op, unseen, &x), KPICK_ERROR_DECLINED, "op {-1}");
    first->has_limit = true;
    assert_ok(kpick_force(world->op, "first"));
    assert_refused(kpick_call(world->op, (int64_t[]){5000}, &x), KPICK_ERROR_UNSUPPORTED, "forced");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_does_the_work_once_through_every_race),
        cmocka_unit_test(each_shape_has_its_own_winner),
        cmocka_unit_test(every_rank_tells_its_shapes_apart),
        cmocka_unit_test(a_final_verdict_stays_and_its_losers_take_little_time),
        cmocka_unit_test(exact_counts_are_exact),
        cmocka_unit_test(later_races_have_their_own_warmup_count),
        cmocka_unit_test(warmups_are_not_samples),
        cmocka_unit_test(one_supported_impl_needs_no_trials_and_none_is_an_error),
        cmocka_unit_test(the_call_trigger_fires_after_that_many_calls_and_ignores_time),
        cmocka_unit_test(the_time_trigger_fires_after_that_long_and_ignores_calls),
        cmocka_unit_test(a_trigger_can_be_set_and_lifted_after_the_decision),
        cmocka_unit_test(adding_an_impl_reopens_only_the_shapes_that_it_supports),
        cmocka_unit_test(the_seed_decides_the_order),
        cmocka_unit_test(an_impl_is_not_charged_for_the_race_inside_it),
        cmocka_unit_test(shapes_past_the_limit_are_served_well_and_not_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
