/* What one run has learned, in the next. */
#include <math.h>
#include <stdlib.h>

#include "cache/scratch.h"
#include "simulate/program.h"

static const program crossing = {.rank = 1, .impl_count = 3};

/* Impl 1 wins up to 100, and impl 2 from there; the default never does. */
static program_shape of_size(int64_t size)
{
    double n = (double)size;
    return (program_shape){{size}, {30000 + 900 * n, 1000 + 200 * n, 19000 + 20 * n}};
}

static void open_stage(program_stage *stage, uint32_t flags)
{
    assert_ok(program_open(&crossing, (program_terms){.cache_path = CACHE, .flags = flags}, stage));
}

static size_t first_pick(program_stage *stage, int64_t size)
{
    program_shape shape = of_size(size);
    assert_ok(program_call(stage, &shape));
    return stage->last_impl;
}

static void run_live(program_stage *stage)
{
    for (int64_t i = 0; i < 3000; i++)
        first_pick(stage, 2 * (int64_t)pow(2, (double)(i / 6 * 37 % 101) / 10));
}

static void learn_live(void)
{
    program_stage stage;
    open_stage(&stage, 0);
    run_live(&stage);
    kpick_context_destroy(stage.context);
}

static void assert_serves_well(program_stage *stage)
{
    static const int64_t sizes[] = {1501, 5, 333, 21, 777, 39};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(first_pick(stage, sizes[i]), sizes[i] < 100 ? 1 : 2);
    kpick_context_destroy(stage->context);
}

TEST(a_second_run_serves_unseen_shapes_well_from_its_first_call)
{
    learn_live();
    program_stage stage;
    open_stage(&stage, 0);
    assert_serves_well(&stage);
}

TEST(so_does_one_after_a_run_that_never_destroyed_its_context)
{
    program_stage first, second;
    open_stage(&first, 0);
    run_live(&first);
    open_stage(&second, KPICK_CONTEXT_FROZEN);
    assert_serves_well(&second);
    kpick_context_destroy(first.context);
}

TEST(and_one_after_tuning_a_few_shapes)
{
    program_stage stage;
    open_stage(&stage, 0);
    for (int64_t size = 2; size <= 2048; size *= 4) {
        program_shape shape = of_size(size);
        assert_ok(kpick_tune(stage.op, shape.shape, &shape));
    }
    kpick_context_destroy(stage.context);
    assert_int_equal(count_lines(CACHE), 6);
    for (uint32_t flags = 0; flags <= KPICK_CONTEXT_FROZEN; flags++) {
        open_stage(&stage, flags);
        assert_serves_well(&stage);
    }
}

TEST(an_export_carries_it)
{
    program_stage first, second;
    assert_ok(program_open(&crossing, (program_terms){0}, &first));
    assert_ok(program_open(&crossing, (program_terms){.flags = KPICK_CONTEXT_FROZEN}, &second));
    run_live(&first);
    assert_int_equal(first_pick(&second, 1501), 0);
    char *text;
    size_t size;
    assert_ok(kpick_cache_export(first.context, &text, &size));
    assert_ok(kpick_cache_import(second.context, text, size));
    free(text);
    assert_serves_well(&second);
    kpick_context_destroy(first.context);
}

TEST(a_frozen_context_predicts_alike_in_any_order_and_says_that_it_predicts)
{
    enum { SIZES = 400 };
    learn_live();
    char *before = strdup(read_text(CACHE));
    size_t picks[SIZES + 1];
    program_stage stage;
    open_stage(&stage, KPICK_CONTEXT_FROZEN);
    for (int64_t size = 1; size <= SIZES; size++)
        picks[size] = first_pick(&stage, size);
    kpick_context_destroy(stage.context);

    open_stage(&stage, KPICK_CONTEXT_FROZEN);
    for (int64_t size = SIZES; size > 0; size--)
        for (int again = 0; again < 3; again++)
            assert_int_equal(first_pick(&stage, size), picks[size]);
    kpick_decision *made;
    assert_ok(kpick_decision_get(stage.op, (int64_t[]){333}, &made));
    assert_string_equal(kpick_source_name(made->source), "predicted");
    assert_int_equal(made->verdict, KPICK_PROVISIONAL);
    assert_string_equal(made->winner, "2");
    assert_string_equal(made->prediction, "2");
    kpick_decision_destroy(made);
    kpick_context_destroy(stage.context);
    assert_string_equal(read_text(CACHE), before);
    free(before);
}

static int do_nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

TEST(what_voids_the_decisions_voids_the_model)
{
    learn_live();
    for (int change = 0; change < 2; change++) {
        program_stage stage;
        open_stage(&stage, KPICK_CONTEXT_FROZEN);
        assert_int_equal(first_pick(&stage, 1501), 2);
        if (change == 0)
            assert_ok(kpick_op_add(
                stage.op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "new", .run = do_nothing}));
        else
            assert_ok(
                kpick_op_set_policy(stage.op, &(kpick_policy){sizeof(kpick_policy),
                                                              .flags = KPICK_POLICY_FLUSH_CACHES}));
        for (int again = 0; again < 3; again++)
            assert_int_equal(first_pick(&stage, 1501), 0);
        assert_int_equal(first_pick(&stage, 1503), 0);
        kpick_context_destroy(stage.context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_second_run_serves_unseen_shapes_well_from_its_first_call),
        scratch_test(so_does_one_after_a_run_that_never_destroyed_its_context),
        scratch_test(and_one_after_tuning_a_few_shapes),
        scratch_test(an_export_carries_it),
        scratch_test(a_frozen_context_predicts_alike_in_any_order_and_says_that_it_predicts),
        scratch_test(what_voids_the_decisions_voids_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
