/* The cases of the check matrix. */
#include <math.h>

#include "support/testing.h"
#include <kpick/ops.h>

typedef struct {
    kpick_context *context;
    kpick_suite *suite;
} fixture;

static int open_matrix(void **state)
{
    static fixture made;
    kpick_context_options options = {.struct_size = sizeof options, .cache_path = ""};
    assert_ok(kpick_context_create(&options, &made.context));
    assert_ok(kpick_suite_create(&made.suite));
    assert_ok(kpick_ops_matrix(made.context, NULL, made.suite));
    *state = &made;
    return 0;
}

static int close_matrix(void **state)
{
    const fixture *made = *state;
    kpick_suite_destroy(made->suite);
    kpick_context_destroy(made->context);
    return 0;
}

static void assert_cases(const fixture *made, const char *op, size_t fewest, double least_span)
{
    size_t count = 0;
    double cheapest = INFINITY, dearest = 0;
    const kpick_case *each;
    for (size_t i = 0; (each = kpick_suite_case_at(made->suite, i)); i++) {
        if (strcmp(kpick_op_name(each->op), op) != 0)
            continue;
        count++;
        cheapest = each->flops > 0 ? fmin(cheapest, each->flops) : cheapest;
        dearest = fmax(dearest, each->flops);
    }
    assert_true(count >= fewest);
    assert_true(dearest >= least_span * cheapest);
}

static void each_op_has_many_cases_of_unequal_cost(void **state)
{
    assert_cases(*state, "sgemm", 1001, 1000);
    assert_cases(*state, "sgemm_nt", 100, 1000);
    assert_cases(*state, "attention", 1001, 1000);
    assert_cases(*state, "rmsnorm", 36, 1000);
    assert_cases(*state, "saxpy", 36, 1000);
    assert_cases(*state, "block", 3, 10);
}

static void no_case_is_a_hundredth_of_the_work(void **state)
{
    const fixture *made = *state;
    double total = 0, dearest = 0;
    const kpick_case *each;
    for (size_t i = 0; (each = kpick_suite_case_at(made->suite, i)); i++) {
        total += each->flops;
        dearest = fmax(dearest, each->flops);
    }
    assert_true(dearest < total / 100);
}

static void one_case_is_a_duplicate(void **state)
{
    const fixture *made = *state;
    size_t duplicates = 0;
    const kpick_case *each;
    for (size_t i = 0; (each = kpick_suite_case_at(made->suite, i)); i++) {
        size_t bytes = kpick_op_rank(each->op) * sizeof(int64_t);
        for (size_t j = 0; j < i; j++) {
            const kpick_case *earlier = kpick_suite_case_at(made->suite, j);
            duplicates +=
                earlier->op == each->op && memcmp(earlier->shape, each->shape, bytes) == 0;
        }
    }
    assert_int_equal(duplicates, 1);
}

static double attention_flops(const fixture *made, int64_t queries, int64_t keys, int64_t causal)
{
    kpick_case desc = {.struct_size = sizeof desc,
                       .shape = (int64_t[]){2, queries, keys, 8, causal}};
    assert_ok(kpick_op_find(made->context, "attention", &desc.op));
    assert_ok(kpick_suite_add_case(made->suite, &desc));
    return kpick_suite_case_at(made->suite, kpick_suite_case_count(made->suite) - 1)->flops;
}

/* Last, since it adds cases. */
static void attention_costs_only_the_keys_that_are_seen(void **state)
{
    assert_true(attention_flops(*state, 3, 5, 0) == 64 * 15);
    assert_true(attention_flops(*state, 3, 5, 1) == 64 * (3 + 4 + 5));
    assert_true(attention_flops(*state, 5, 3, 1) == 64 * (1 + 2 + 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_op_has_many_cases_of_unequal_cost),
        cmocka_unit_test(no_case_is_a_hundredth_of_the_work),
        cmocka_unit_test(one_case_is_a_duplicate),
        cmocka_unit_test(attention_costs_only_the_keys_that_are_seen),
    };
    return cmocka_run_group_tests(tests, open_matrix, close_matrix);
}
