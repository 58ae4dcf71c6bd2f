/* Buckets, neighbours, and the cap on shapes. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <kpick/evidence.h>

#include "support/random.h"
#include "support/rig.h"

static void per_element(fake_impl *self)
{
    assert_true(!self->multiple_of || self->shape[0] % self->multiple_of == 0);
    rig_work(self->world, 20 + self->cost_ns * (double)self->shape[0]);
}

static rig *bucketed(rig_options options, int64_t step)
{
    options.rank = 1;
    rig *world = rig_open(options);
    assert_ok(
        kpick_op_set_buckets(world->op, &(kpick_buckets){sizeof(kpick_buckets), .steps = &step}));
    rig_add(world, "slow", 130)->behave = per_element;
    rig_add(world, "fast", 100)->behave = per_element;
    return world;
}

static kpick_decision *decision_at(rig *world, const int64_t *shape)
{
    kpick_decision *decision;
    assert_ok(kpick_decision_get(world->op, shape, &decision));
    return decision;
}

static void call_lengths(rig *world, long calls)
{
    long x = 0;
    for (long i = 0; i < calls; i++)
        assert_ok(kpick_call(world->op, (int64_t[]){1 + random_below(&world->random, 65536)}, &x));
    assert_int_equal(x, calls);
}

TEST(trials_are_in_proportion_to_the_buckets)
{
    rig *world = bucketed((rig_options){0}, KPICK_BUCKET_POWER_OF_TWO);
    call_lengths(world, 100000);
    /* Their races, and a probe of 4 runs in about 2,000 calls. */
    assert_in_range(world->impls[0].runs, 7, 17 * 8 + 200);
    assert_ok(kpick_call(world->op, (int64_t[]){40001}, NULL));
    kpick_decision *decision = decision_at(world, (int64_t[]){40001});
    assert_string_equal(decision->winner, "fast");
    assert_int_equal(decision->shape[0], 40001);
    assert_int_equal(decision->bucket[0], 65536);
    kpick_decision_destroy(decision);
    rig_close(world);
}

TEST(supports_holds_for_each_exact_shape_also_when_an_impl_comes_late)
{
    rig *world = bucketed((rig_options){0}, KPICK_BUCKET_POWER_OF_TWO);
    kpick_plan *plans[2][2];
    for (int64_t odd = 0; odd < 2; odd++) {
        assert_ok(kpick_plan_get(world->op, (int64_t[]){40000 + odd}, &plans[odd][0]));
        assert_ok(kpick_plan_get_serve_only(world->op, (int64_t[]){40000 + odd}, &plans[odd][1]));
    }
    call_lengths(world, 5000);
    /* The impl is asked at once about the shapes of held plans, so it needs its rule first. */
    fake_impl wide = {world, "wide", .cost_ns = 10, .behave = per_element, .multiple_of = 8};
    assert_ok(rig_try_add_impl(&wide, 0, 0));
    call_lengths(world, 20000);
    for (int i = 0; i < 4; i++) {
        long runs = wide.runs;
        assert_ok(kpick_plan_call(plans[i / 2][i % 2], NULL));
        assert_int_equal(wide.runs - runs, i / 2 == 0);
    }
    assert_string_equal(kpick_winner(world->op, (int64_t[]){40000}), "wide");
    assert_string_equal(kpick_winner(world->op, (int64_t[]){40001}), "fast");
    rig_close(world);
}

TEST(a_shape_never_called_answers_for_its_bucket)
{
    rig *world = bucketed((rig_options){0}, KPICK_BUCKET_POWER_OF_TWO);
    fake_impl wide = {world, "wide", .cost_ns = 10, .behave = per_element, .multiple_of = 8};
    assert_ok(rig_try_add_impl(&wide, 0, 0));
    assert_ok(kpick_tune(world->op, (int64_t[]){1024}, NULL));
    assert_string_equal(kpick_winner(world->op, (int64_t[]){800}), "wide");
    assert_int_equal(kpick_verdict_of(world->op, (int64_t[]){800}), KPICK_CLEAR);
    kpick_decision *decision = decision_at(world, (int64_t[]){800});
    assert_int_equal(decision->shape[0], 800);
    assert_int_equal(decision->bucket[0], 1024);
    kpick_decision_destroy(decision);

    assert_null(kpick_winner(world->op, (int64_t[]){801})); /* other impls support it */
    assert_null(kpick_winner(world->op, (int64_t[]){2048}));
    assert_ok(kpick_rerace(world->op, (int64_t[]){800}));
    assert_int_equal(kpick_verdict_of(world->op, (int64_t[]){1024}), KPICK_UNDECIDED);
    assert_int_equal(kpick_op_shape_count(world->op), 1);
    rig_close(world);
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(evidence_holds_each_shared_decision_once)
{
    rig *world = bucketed((rig_options){0}, 1000);
    fake_impl wide = {world, "wide", .cost_ns = 10, .behave = per_element, .multiple_of = 8};
    assert_ok(rig_try_add_impl(&wide, 0, 0));
    for (int64_t length = 501; length <= 1001; length++)
        assert_ok(kpick_call(world->op, &length, NULL));
    char *text;
    size_t size;
    assert_ok(kpick_evidence_export(world->context, &text, &size));
    assert_int_equal(occurrences(text, "\"shape\":"), 3);
    assert_int_equal(occurrences(text, "\"shape\":[1000]"), 2);
    assert_int_equal(occurrences(text, "\"shape\":[2000]"), 1);
    free(text);
    rig_close(world);
}

static void by_parity(const int64_t *shape, int64_t *bucket, void *user)
{
    (void)user;
    for (int i = 0; i < 3; i++)
        bucket[i] = shape[i] & 1;
}

TEST(each_dimension_has_its_own_rule)
{
    static const int64_t steps[] = {0, KPICK_BUCKET_POWER_OF_TWO, 48};
    static const int64_t cases[][2][3] = {
        {{7, 7, 7}, {7, 8, 48}},
        {{1, 1, 1}, {1, 1, 48}},
        {{9, 64, 96}, {9, 64, 96}},
        {{0, 0, 0}, {0, 0, 0}},
        {{INT64_MIN, INT64_MIN, -5}, {INT64_MIN, INT64_MIN, -5}},
        {{INT64_MAX, INT64_MAX - 1, INT64_MAX - 1}, {INT64_MAX, INT64_MAX, INT64_MAX}},
    };
    for (int by_callback = 0; by_callback < 2; by_callback++) {
        rig *world = rig_open((rig_options){.rank = 3});
        kpick_buckets buckets = {sizeof buckets, steps, by_parity, NULL};
        assert_refused(kpick_op_set_buckets(world->op, &buckets), KPICK_ERROR_INVALID, "either");
        buckets.steps = by_callback ? NULL : steps;
        buckets.bucket_of = by_callback ? by_parity : NULL;
        assert_ok(kpick_op_set_buckets(world->op, &buckets));
        fake_impl *only = rig_add(world, "only", 1);
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            int64_t parities[3];
            by_parity(cases[i][0], parities, NULL);
            for (int repeat = 0; repeat < 2; repeat++) {
                assert_ok(kpick_call(world->op, cases[i][0], NULL));
                assert_memory_equal(only->shape, cases[i][0], sizeof parities);
            }
            kpick_decision *decision = decision_at(world, cases[i][0]);
            assert_memory_equal(decision->bucket, by_callback ? parities : cases[i][1],
                                sizeof parities);
            kpick_decision_destroy(decision);
        }
        assert_refused(kpick_op_set_buckets(world->op, &buckets), KPICK_ERROR_INVALID, "too late");
        rig_close(world);
    }
}

TEST(a_cached_bucket_serves_shapes_never_seen)
{
    char path[] = "/tmp/kpick-test-XXXXXX";
    close(mkstemp(path));
    for (int64_t warm = 0; warm < 2; warm++) {
        rig *world = bucketed((rig_options){.cache_path = path}, 100);
        assert_ok(kpick_tune(world->op, (int64_t[]){150 + warm}, NULL));
        assert_int_equal(world->runs == 0, warm);
        assert_string_equal(kpick_winner(world->op, (int64_t[]){150 + warm}), "fast");
        rig_close(world);
    }
    unlink(path);
}

TEST(an_unseen_shape_starts_from_its_nearest_neighbour)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        rig *world = rig_open((rig_options){.rank = 1, .seed = seed});
        rig_add_default(world, "usual", 5000);
        fake_impl *small = rig_add(world, "small", 1000), *large = rig_add(world, "large", 9000);
        assert_ok(kpick_tune(world->op, (int64_t[]){10}, NULL));
        large->cost_ns = 100;
        assert_ok(kpick_tune(world->op, (int64_t[]){10000}, NULL));

        small->runs = large->runs = 0;
        kpick_plan *plan;
        assert_ok(kpick_plan_get_serve_only(world->op, (int64_t[]){200}, &plan));
        assert_ok(kpick_plan_call(plan, NULL));
        assert_int_equal(small->runs, 1);
        assert_ok(kpick_call(world->op, (int64_t[]){500}, NULL));
        assert_int_equal(large->runs, 1);
        assert_null(kpick_winner(world->op, (int64_t[]){500}));
        rig_close(world);
    }
}

TEST(a_million_shapes_are_served_under_the_cap_and_held_plans_stay)
{
    for (int has_buckets = 0; has_buckets < 2; has_buckets++) {
        rig *world = has_buckets ? bucketed((rig_options){0}, KPICK_BUCKET_POWER_OF_TWO)
                                 : rig_open((rig_options){.rank = 1});
        if (!has_buckets) {
            rig_add(world, "slow", 2000);
            rig_add(world, "fast", 1000);
        }
        kpick_plan *plan;
        assert_ok(kpick_plan_get(world->op, (int64_t[]){1}, &plan));
        long x = 0;
        for (int64_t n = 1; n <= 1000000; n++)
            assert_ok(kpick_call(world->op, &n, &x));
        assert_ok(kpick_plan_call(plan, &x));
        kpick_plan *late[3];
        for (int64_t i = 0; i < 3; i++)
            assert_ok(kpick_plan_get(world->op, (int64_t[]){2000000 + i}, &late[i]));
        kpick_plan_release(late[1]);
        assert_ok(kpick_plan_call(late[2], &x));
        kpick_plan_release(late[2]);
        assert_ok(kpick_plan_call_on(late[0], &x, NULL));
        assert_int_equal(x, 1000003);
        assert_int_equal(kpick_op_shape_count(world->op), 65536);
        assert_true(!has_buckets || world->impls[0].runs < 200 + 2000);
        rig_close(world);
    }
}

static atomic_long wrong_shapes, done;

static bool divides(const int64_t *shape, void *user)
{
    return shape[0] % *(const int64_t *)user == 0;
}

static int run_if_divides(void *args, const kpick_launch *launch)
{
    wrong_shapes +=
        launch->shape[0] != *(const int64_t *)args || !divides(launch->shape, launch->user);
    done++;
    return 0;
}

static void *call_many(void *op)
{
    for (int64_t i = 0; i < 5000; i++) {
        int64_t n = 1 + i * 7 % 300;
        wrong_shapes += kpick_call(op, &n, &n) != KPICK_OK;
    }
    return NULL;
}

TEST(buckets_split_safely_while_threads_call)
{
    static const int64_t divisors[] = {1, 2, 3, 4, 5, 7}, step = 64;
    kpick_context *context;
    kpick_op *op;
    assert_ok(kpick_context_create(NULL, &context));
    assert_ok(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "op", .rank = 1}, &op));
    assert_ok(kpick_op_set_buckets(op, &(kpick_buckets){sizeof(kpick_buckets), .steps = &step}));
    assert_ok(kpick_op_set_policy(
        op, &(kpick_policy){sizeof(kpick_policy), .active_trials = 2, .max_shapes = 200}));
    pthread_t threads[COUNT_OF(divisors)];
    for (size_t i = 0; i < COUNT_OF(divisors); i++) {
        kpick_impl_desc desc = {sizeof desc, (char[]){(char)('a' + i), 0}, .run = run_if_divides,
                                .supports = divides, .user = (void *)&divisors[i]};
        assert_ok(kpick_op_add(op, &desc));
        assert_int_equal(pthread_create(&threads[i], NULL, call_many, op), 0);
        call_many(op);
    }
    for (size_t i = 0; i < COUNT_OF(divisors); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong_shapes, 0);
    assert_int_equal(done, 2L * 5000 * COUNT_OF(divisors));
    kpick_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trials_are_in_proportion_to_the_buckets),
        cmocka_unit_test(supports_holds_for_each_exact_shape_also_when_an_impl_comes_late),
        cmocka_unit_test(a_shape_never_called_answers_for_its_bucket),
        cmocka_unit_test(evidence_holds_each_shared_decision_once),
        cmocka_unit_test(each_dimension_has_its_own_rule),
        cmocka_unit_test(a_cached_bucket_serves_shapes_never_seen),
        cmocka_unit_test(an_unseen_shape_starts_from_its_nearest_neighbour),
        cmocka_unit_test(a_million_shapes_are_served_under_the_cap_and_held_plans_stay),
        cmocka_unit_test(buckets_split_safely_while_threads_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
