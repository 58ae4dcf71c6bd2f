/* kpick_ops_suite on the CPU. */
#include "ops/suite/checks.h"
#include "support/allocations.h"

static int open_cpu(void **state)
{
    kpick_device *device;
    assert_ok(kpick_device_open("cpu", &device));
    *state = device;
    return 0;
}

static int close_cpu(void **state)
{
    kpick_device_close(*state);
    return 0;
}

static bundled_suite open_empty(void)
{
    bundled_suite empty = {0};
    assert_ok(kpick_context_create(NULL, &empty.context));
    assert_ok(kpick_suite_create(&empty.suite));
    return empty;
}

static size_t count_ops(kpick_context *context)
{
    static const char *const names[] = {"sgemm",     "rmsnorm",  "saxpy",
                                        "attention", "sgemm_nt", "linear"};
    size_t count = 0;
    kpick_op *op;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        count += kpick_op_find(context, names[i], &op) == KPICK_OK;
    return count;
}

TEST(the_usual_cases_come_with_their_cost)
{
    bundled_suite made = open_empty();
    assert_ok(kpick_ops_suite(made.context, NULL, made.suite));
    assert_int_equal(kpick_suite_case_count(made.suite), 20);
    const kpick_case *first = kpick_suite_case_at(made.suite, 0);
    assert_memory_equal(first->shape, ((int64_t[]){1, 2304, 768}), 3 * sizeof(int64_t));
    assert_true(first->flops == 2.0 * 2304 * 768 && first->bytes == 4.0 * (2304 * 769 + 768));
    const kpick_case *last = kpick_suite_case_at(made.suite, 19);
    assert_true(last->flops == 2.0 * 256 * 768 && last->bytes == 12.0 * 256 * 768);
    bundled_suite_close(&made);
}

TEST(a_refusal_leaves_nothing_behind)
{
    bundled_suite made = open_empty();
    assert_refused(kpick_ops_suite(NULL, NULL, made.suite), KPICK_ERROR_INVALID, "context");
    assert_refused(kpick_ops_suite(made.context, NULL, NULL), KPICK_ERROR_INVALID, "suite is NULL");
    assert_ok(kpick_saxpy_op(made.context, &made.saxpy));
    assert_refused(kpick_ops_suite(made.context, NULL, made.suite), KPICK_ERROR_DUPLICATE, "saxpy");
    assert_int_equal(count_ops(made.context), 1);
    assert_null(kpick_suite_op_at(made.suite, 0));
    bundled_suite_close(&made);
}

TEST(listing_survives_each_allocation_failing)
{
    for (long index = 0, attempted = 1; index <= attempted; index++) {
        bundled_suite made = open_empty();
        allocations_fail_at(index, false);
        kpick_status status = kpick_ops_suite(made.context, NULL, made.suite);
        attempted = allocations_count();
        allocations_fail_at(-1, false);
        if (status != KPICK_OK)
            assert_refused(status, KPICK_ERROR_NO_MEMORY, "memory");
        assert_int_equal(kpick_suite_case_count(made.suite), status == KPICK_OK ? 20 : 0);
        size_t listed = 0;
        while (kpick_suite_op_at(made.suite, listed))
            listed++;
        assert_int_equal(count_ops(made.context), listed);
        bundled_suite_close(&made);
    }
}

static void long_sums_pass(void **state)
{
    static const int64_t deep[] = {1, 3, 1000003}, wide[] = {1, 4000037};
    bundled_suite bundled = bundled_suite_open(state);
    assert_ok(tune_case(&bundled, bundled.sgemm, deep));
    assert_all_passed(bundled.sgemm, deep);
    assert_ok(tune_case(&bundled, bundled.rmsnorm, wide));
    assert_all_passed(bundled.rmsnorm, wide);
    bundled_suite_close(&bundled);
}

enum { M = 3, N = 5, K = 4099, LDC = N + 2 };

/* A constant makes every rounding error lean the same way. */
static void check_own_arguments(void **state, float value)
{
    static float a[M * K], b[K * N], c[M * LDC];
    for (size_t i = 0; i < COUNT_OF(b); i++)
        a[i % COUNT_OF(a)] = b[i] = c[i % COUNT_OF(c)] = value;
    bundled_suite bundled = bundled_suite_open(state);

    kpick_sgemm_args product = {sizeof product, M, N, K, 0, 0, LDC, a, b, c, 0, NULL};
    assert_ok(kpick_tune(bundled.sgemm, (int64_t[]){M, N, K}, &product));
    assert_all_passed(bundled.sgemm, (int64_t[]){M, N, K});
    assert_true(c[N] == value && c[LDC - 1] == value);

    /* What C holds dwarfs the product. */
    kpick_sgemm_args onto = {sizeof onto, M, N, 64, K, 0, LDC, a, b, c, KPICK_SGEMM_ACCUMULATE,
                             NULL};
    c[0] *= 1000;
    assert_ok(kpick_tune(bundled.sgemm, (int64_t[]){M, N, 64}, &onto));
    assert_all_passed(bundled.sgemm, (int64_t[]){M, N, 64});

    kpick_rmsnorm_args in_place = {sizeof in_place, M, K - 2, K, K, a, b, a, 0};
    assert_ok(kpick_tune(bundled.rmsnorm, (int64_t[]){M, K - 2}, &in_place));
    assert_all_passed(bundled.rmsnorm, (int64_t[]){M, K - 2});

    kpick_saxpy_args cancelling = {sizeof cancelling, K, b, b + K, -0.999F, 0};
    assert_ok(kpick_tune(bundled.saxpy, &cancelling.n, &cancelling));
    assert_all_passed(bundled.saxpy, &cancelling.n);
    bundled_suite_close(&bundled);
}

static void the_callers_arguments_are_checked_at_any_scale(void **state)
{
    check_own_arguments(state, 0.1F);
    check_own_arguments(state, -3.3e9F);
    check_own_arguments(state, 7e-12F);
}

static void bad_arguments_are_named(void **state)
{
    bundled_suite bundled = bundled_suite_open(state);
    int64_t shape[] = {2, 2, 2, 2, 0};
    for (size_t i = 0; kpick_suite_op_at(bundled.suite, i); i++)
        assert_refused(kpick_tune(kpick_suite_op_at(bundled.suite, i), shape, NULL),
                       KPICK_ERROR_INVALID, "args is NULL");
    assert_ok(tune_case(&bundled, bundled.sgemm, shape));
    assert_all_passed(bundled.sgemm, shape);
    bundled_suite_close(&bundled);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUITE_CHECKS(""),
        cmocka_unit_test(the_usual_cases_come_with_their_cost),
        cmocka_unit_test(a_refusal_leaves_nothing_behind),
        cmocka_unit_test(listing_survives_each_allocation_failing),
        cmocka_unit_test(long_sums_pass),
        cmocka_unit_test(the_callers_arguments_are_checked_at_any_scale),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
