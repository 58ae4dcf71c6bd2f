/* Whole programs from cold, against an oracle, on a fake clock. */
#include "simulate/loads.h"
#include "support/testing.h"

static void assert_regret(load_kind kind, uint64_t seeds, double most)
{
    double sum = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        program load;
        assert_true(load_make(kind, seed, &load));
        double regret = program_regret(
            &load, (program_terms){.seed = seed, .jitter = 0.03, .has_evidence = true});
        assert_true(regret >= 1);
        sum += regret;
        program_free(&load);
    }
    if (sum / (double)seeds > most)
        fail_msg("%s: %.3f of the oracle's time, over %.2f", load_name(kind), sum / (double)seeds,
                 most);
}

TEST(prompts_of_many_lengths)
{
    assert_regret(LOAD_PROMPTS, 3, 1.05);
}

TEST(a_growing_length)
{
    assert_regret(LOAD_GROWING, 3, 1.05);
}

TEST(a_new_shape_on_every_call)
{
    assert_regret(LOAD_SCATTERED, 4, 1.08);
}

TEST(a_few_fixed_shapes)
{
    assert_regret(LOAD_FIXED, 40, 1.06);
}

TEST(an_integer_that_does_not_matter)
{
    assert_regret(LOAD_IRRELEVANT, 3, 1.05);
}

TEST(a_quadratic_impl)
{
    assert_regret(LOAD_QUADRATIC, 8, 1.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prompts_of_many_lengths),         cmocka_unit_test(a_growing_length),
        cmocka_unit_test(a_new_shape_on_every_call),       cmocka_unit_test(a_few_fixed_shapes),
        cmocka_unit_test(an_integer_that_does_not_matter), cmocka_unit_test(a_quadratic_impl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
