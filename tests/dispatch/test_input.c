/* Bad input gets a status and a message that names the cause. */
#include <stdio.h>

#include "support/rig.h"

static int do_nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

static kpick_status add_named(kpick_op *op, const char *name)
{
    return kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = do_nothing});
}

static kpick_status create_named(kpick_context *context, const char *name, size_t rank)
{
    kpick_op *op;
    return kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .rank = rank},
                           &op);
}

#define assert_invalid(call, cause) assert_refused(call, KPICK_ERROR_INVALID, cause)

TEST(null_is_refused_everywhere)
{
    rig *world = rig_open((rig_options){.rank = 1});
    const int64_t shape[] = {1};
    kpick_op *op = world->op;
    kpick_plan *plan;
    kpick_decision *decision;
    assert_invalid(kpick_context_create(NULL, NULL), "out is NULL");
    assert_invalid(create_named(NULL, "a", 0), "context is NULL");
    assert_invalid(kpick_op_create(world->context, NULL, &op), "desc is NULL");
    assert_null(op);
    assert_invalid(kpick_op_find(world->context, NULL, &op), "name is NULL");
    assert_invalid(add_named(NULL, "a"), "op is NULL");
    assert_invalid(kpick_op_add(world->op, NULL), "desc is NULL");
    assert_invalid(
        kpick_op_add(world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), .name = "a"}),
        "run function of impl \"a\" is NULL");
    assert_invalid(kpick_call(NULL, shape, NULL), "kpick_call: op is NULL");
    assert_invalid(kpick_call(world->op, NULL, NULL), "shape is NULL");
    assert_invalid(kpick_tune(NULL, shape, NULL), "op is NULL");
    assert_invalid(kpick_tune(world->op, NULL, NULL), "shape is NULL");
    assert_invalid(kpick_plan_get(world->op, NULL, &plan), "shape is NULL");
    assert_invalid(kpick_plan_get_serve_only(world->op, shape, NULL), "out is NULL");
    assert_invalid(kpick_plan_call(NULL, NULL), "plan is NULL");
    assert_invalid(kpick_decision_get(NULL, shape, &decision), "op is NULL");
    assert_invalid(kpick_force(NULL, "a"), "op is NULL");
    assert_invalid(kpick_rerace(world->op, NULL), "shape is NULL");
    assert_invalid(kpick_rerace_all(NULL), "op is NULL");
    assert_invalid(kpick_op_set_policy(NULL, NULL), "op is NULL");
    assert_null(kpick_winner(NULL, shape));
    assert_int_equal(kpick_verdict_of(world->op, NULL), KPICK_UNDECIDED);
    assert_null(kpick_op_name(NULL));
    assert_null(kpick_op_impl_name(NULL, 0));
    assert_null(kpick_decision_impl(NULL, 0));
    kpick_context_destroy(NULL);
    kpick_op_destroy(NULL);
    kpick_plan_release(NULL);
    kpick_decision_destroy(NULL);
    rig_close(world);
}

TEST(names_that_kpick_force_could_not_spell_are_refused)
{
    static const char *const cases[][2] = {
        {NULL, "is NULL"},        {"", "is empty"},          {"a:b", "':'"},
        {"a,b", "','"},           {" a", "space"},           {"a ", "space"},
        {"a\tb", "control code"}, {"a\x7f", "control code"}, {"\xc2\x9b", "control"},
        {"?", "ask for a list"},  {"\xff", "UTF-8"},         {"a\xc3", "UTF-8"},
        {"\xc0\xaf", "UTF-8"},    {"\xed\xa0\x80", "UTF-8"}, {"\xf4\x90\x80\x80", "UTF-8"},
    };
    rig *world = rig_open((rig_options){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_invalid(add_named(world->op, cases[i][0]), cases[i][1]);
        assert_invalid(create_named(world->context, cases[i][0], 0), cases[i][1]);
    }
    assert_invalid(kpick_force(world->op, "a:b"), "':'");
    assert_int_equal(kpick_op_impl_count(world->op), 0);
    rig_close(world);
}

TEST(other_names_are_copied_as_they_are)
{
    static const char *const names[] = {"tile 8×8", "\"q\" <b> \\", "%s%n", "行列", "🚀", "what?"};
    rig *world = rig_open((rig_options){0});
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char scratch[32];
        snprintf(scratch, sizeof scratch, "%s", names[i]);
        assert_ok(add_named(world->op, scratch));
        memset(scratch, 0, sizeof scratch);
        assert_string_equal(kpick_op_impl_name(world->op, i), names[i]);
        assert_refused(add_named(world->op, names[i]), KPICK_ERROR_DUPLICATE, names[i]);
    }
    assert_refused(create_named(world->context, "op", 1), KPICK_ERROR_DUPLICATE, "\"op\"");
    rig_close(world);
}

TEST(each_limit_is_reached_and_then_refused)
{
    rig *world = rig_open((rig_options){0});
    assert_ok(create_named(world->context, "a", KPICK_MAX_RANK));
    assert_refused(create_named(world->context, "b", KPICK_MAX_RANK + 1), KPICK_ERROR_LIMIT,
                   "rank 17, over the limit of 16");

    char name[KPICK_MAX_NAME + 2] = {0};
    assert_ok(add_named(world->op, memset(name, 'n', KPICK_MAX_NAME)));
    assert_refused(add_named(world->op, memset(name, 'n', KPICK_MAX_NAME + 1)), KPICK_ERROR_LIMIT,
                   "255 bytes");
    for (int i = 1; i < KPICK_MAX_IMPLS; i++) {
        snprintf(name, sizeof name, "%d", i);
        assert_ok(add_named(world->op, name));
    }
    assert_refused(add_named(world->op, "one more"), KPICK_ERROR_LIMIT, "4096 impls");
    rig_call(world, 10);

    kpick_policy policy = {.struct_size = sizeof policy, .active_trials = KPICK_MAX_TRIALS + 1};
    assert_refused(kpick_op_set_policy(world->op, &policy), KPICK_ERROR_LIMIT, "1000000");
    rig_close(world);
}

TEST(a_wrong_struct_size_is_refused)
{
    static const size_t sizes[] = {0, 1, 4, 21, 100000, SIZE_MAX};
    rig *world = rig_open((rig_options){0});
    kpick_context *context;
    kpick_op *op;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i];
        assert_invalid(
            kpick_context_create(&(kpick_context_options){.struct_size = size}, &context),
            "kpick_context_options.struct_size");
        assert_invalid(kpick_op_create(world->context, &(kpick_op_desc){size, .name = "a"}, &op),
                       "kpick_op_desc.struct_size");
        assert_invalid(kpick_op_add(world->op, &(kpick_impl_desc){size, "a", .run = do_nothing}),
                       "kpick_impl_desc.struct_size");
        assert_invalid(kpick_op_set_policy(world->op, &(kpick_policy){.struct_size = size}),
                       "kpick_policy.struct_size");
    }
    /* The size of a pointer to it. */
    assert_invalid(kpick_context_create(&(kpick_context_options){.struct_size = 8}, &context),
                   "struct_size is 8");
    rig_close(world);
}

TEST(older_and_newer_structs_are_read)
{
    rig *world = rig_open((rig_options){0});
    struct {
        kpick_impl_desc desc;
        uint64_t from_the_future;
    } newer = {{sizeof newer, "newer", .run = do_nothing}, 1};
    assert_invalid(kpick_op_add(world->op, &newer.desc), "past the");
    newer.from_the_future = 0;
    assert_ok(kpick_op_add(world->op, &newer.desc));

    kpick_impl_desc older = {offsetof(kpick_impl_desc, destroy), "older", .run = do_nothing,
                             .flags = UINT32_MAX};
    assert_ok(kpick_op_add(world->op, &older));
    assert_int_equal(kpick_op_impl_count(world->op), 2);
    rig_close(world);
}

TEST(fields_that_make_no_sense_are_refused)
{
    rig *world = rig_open((rig_options){0});
    kpick_context *context;
    const size_t size = sizeof(kpick_context_options);
    assert_invalid(
        kpick_context_create(&(kpick_context_options){size, .flags = 1U << 20}, &context),
        "unknown flag");
    assert_invalid(kpick_context_create(&(kpick_context_options){size, .log_level = 9}, &context),
                   "log_level 9");
    assert_invalid(
        kpick_context_create(&(kpick_context_options){size, .cache_tag = "\n"}, &context),
        "cache_tag");
    assert_invalid(rig_try_add(world, "a", 1, 1U << 20, 0), "unknown flag");
    rig_add_default(world, "first", 1);
    assert_invalid(rig_try_add(world, "second", 1, KPICK_IMPL_DEFAULT, 0), "\"first\" already is");
    kpick_impl_desc desc = {sizeof desc, "a", "\xff", .run = do_nothing};
    assert_invalid(kpick_op_add(world->op, &desc), "version");

    kpick_policy policy = {.struct_size = sizeof policy, .warmup_trials = 1};
    assert_invalid(kpick_op_set_policy(world->op, &policy), "set active_trials");
    policy.active_trials = policy.max_trials = 5;
    assert_invalid(kpick_op_set_policy(world->op, &policy), "max_trials");
    rig_close(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_refused_everywhere),
        cmocka_unit_test(names_that_kpick_force_could_not_spell_are_refused),
        cmocka_unit_test(other_names_are_copied_as_they_are),
        cmocka_unit_test(each_limit_is_reached_and_then_refused),
        cmocka_unit_test(a_wrong_struct_size_is_refused),
        cmocka_unit_test(older_and_newer_structs_are_read),
        cmocka_unit_test(fields_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
