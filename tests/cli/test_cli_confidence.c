#include <math.h>

#include "cli/stress_test/stress.h"
#include "support/testing.h"

static void assert_bound(uint64_t events, uint64_t tries, double expected, double tolerance)
{
    double bound = rate_upper_bound_95(events, tries);
    if (!(fabs(bound / expected - 1) <= tolerance))
        fail_msg("%ju of %ju gives %.12g, not %.12g", (uintmax_t)events, (uintmax_t)tries, bound,
                 expected);
}

TEST(the_ends_match_their_closed_forms)
{
    for (uint64_t tries = 1; tries <= 10000000; tries *= 10) {
        assert_bound(0, tries, 1 - pow(0.05, 1.0 / (double)tries), 1e-6);
        assert_bound(tries - 1, tries, pow(0.95, 1.0 / (double)tries), 1e-6);
        assert_bound(tries, tries, 1, 0);
    }
    assert_bound(0, 0, 1, 0);
}

/* From sums of the binomial distribution in 60-digit arithmetic. */
TEST(counts_between_match_exact_sums)
{
    assert_bound(1, 10, 0.394163302437, 1e-9);
    assert_bound(5, 20, 0.455582404002, 1e-9);
    assert_bound(1, 10000, 0.000474297659165, 1e-9);
    assert_bound(65, 10000, 0.00798471527354, 1e-9);
    assert_bound(500, 1000, 0.526482268764, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ends_match_their_closed_forms),
        cmocka_unit_test(counts_between_match_exact_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
