/* Checking one shape with no race, and splitting work into shards. */
#include <math.h>

#include <kpick/suite.h>

#include "support/testing.h"

static kpick_context *context;
static char told[256];
static const int64_t SHAPE[] = {1};

/* Its name says what it does. */
static int run(void *args, const kpick_launch *launch)
{
    const char *name = launch->user;
    if (strcmp(name, "declines") == 0)
        return KPICK_DECLINE;
    if (strcmp(name, "lazy") != 0)
        *(float *)args = strcmp(name, "wrong") == 0 ? 3 : 2;
    return strcmp(name, "fails") == 0;
}

static bool supports(const int64_t *shape, void *name)
{
    return shape[0] > 1 || strcmp(name, "large") != 0;
}

static bool output(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)shape, (void)user;
    *out = (kpick_output){.data = args, .columns = 1};
    return index == 0;
}

/* The first is the reference. */
static kpick_op *make_op(char *const *names, bool has_check)
{
    kpick_op *op;
    kpick_context_destroy(context);
    assert_ok(kpick_context_create(
        &(kpick_context_options){sizeof(kpick_context_options), .cache_path = ""}, &context));
    assert_ok(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), "two", .rank = 1}, &op));
    for (char *const *name = names; *name; name++)
        assert_ok(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), *name, .run = run,
                                                      .supports = supports, .user = *name}));
    if (has_check)
        assert_ok(
            kpick_op_set_check(op, &(kpick_check){sizeof(kpick_check), *names, .output = output}));
    *told = '\0';
    return op;
}

static void note(kpick_check_news news, const char *impl, const char *text, void *user)
{
    static const char *const words[] = {"", "passed", "failed", "unsupported", "declined"};
    (void)text, (void)user;
    if (news != KPICK_CHECK_STARTS)
        snprintf(told + strlen(told), sizeof told - strlen(told), "%s %s; ", impl, words[news]);
}

static kpick_status check(char *const *names)
{
    float result = 0;
    const kpick_check_options options = {sizeof options, .report = note};
    return kpick_check_shape(make_op(names, true), SHAPE, &result, &options);
}

TEST(each_impl_gets_its_own_outcome_and_the_first_failure_is_named)
{
    assert_refused(
        check((char *[]){"plain", "wrong", "right", "lazy", "fails", "declines", "large", NULL}),
        KPICK_ERROR_IMPL_FAILED, "\"wrong\" is rejected");
    assert_string_equal(told, "wrong failed; right passed; lazy failed; fails failed; declines "
                              "declined; large unsupported; ");
}

TEST(a_check_decides_nothing)
{
    float result = 0;
    kpick_op *op = make_op((char *[]){"plain", "right", NULL}, true);
    assert_ok(kpick_check_shape(op, SHAPE, &result, NULL));
    assert_int_equal(kpick_op_shape_count(op), 0);
}

TEST(with_nothing_compared_there_is_no_pass)
{
    assert_refused(check((char *[]){"plain", "large", "declines", NULL}), KPICK_ERROR_UNSUPPORTED,
                   "no impl but the reference");
    assert_int_equal(check((char *[]){"fails", "right", NULL}), KPICK_ERROR_IMPL_FAILED);
    assert_string_equal(told, "fails failed; ");
    kpick_op *op = make_op((char *[]){"plain", "right", NULL}, false);
    assert_refused(kpick_check_shape(op, SHAPE, NULL, NULL), KPICK_ERROR_INVALID, "has no check");
    assert_refused(kpick_check_shape(op, NULL, NULL, NULL), KPICK_ERROR_INVALID, "shape");
    assert_refused(kpick_check_shape(NULL, SHAPE, NULL, NULL), KPICK_ERROR_INVALID, "op");
}

TEST(the_costliest_item_goes_to_the_lightest_shard)
{
    uint32_t owners[5];
    assert_ok(kpick_assign_shards((double[]){1, 5, 3, 3, 1}, 5, 2, owners));
    assert_memory_equal(owners, ((uint32_t[]){0, 0, 1, 1, 0}), sizeof owners);
    assert_int_not_equal(kpick_assign_shards((double[]){1}, 1, 0, owners), KPICK_OK);
    assert_int_not_equal(kpick_assign_shards((double[]){NAN}, 1, 2, owners), KPICK_OK);
    assert_int_not_equal(kpick_assign_shards(NULL, 1, 2, owners), KPICK_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_impl_gets_its_own_outcome_and_the_first_failure_is_named),
        cmocka_unit_test(a_check_decides_nothing),
        cmocka_unit_test(with_nothing_compared_there_is_no_pass),
        cmocka_unit_test(the_costliest_item_goes_to_the_lightest_shard),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    kpick_context_destroy(context);
    return failures;
}
