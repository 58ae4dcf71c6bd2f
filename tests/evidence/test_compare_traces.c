/* The interval's coverage, on replayed contention. */
#include "evidence/compare_replay.h"
#include "evidence/statistics.h"
#include "selection/table.h"
#include "support/testing.h"

enum { REPLAYS_IN_CELL = 10 };

static void check_replays(bool evidence, double least_right)
{
    trace traces[TABLE_TRACES];
    assert_ok(table_load_traces(traces));
    uint64_t random = 8;
    for (const compare_case *which = compare_cases; which < compare_cases + COMPARE_CASES;
         which++) {
        compare_totals got = {0};
        for (size_t i = 0; i < (size_t)REPLAYS_IN_CELL * TABLE_TRACES * COMPARE_COSTS; i++) {
            kpick_comparison result;
            double cost_ns = compare_costs_ns[i / TABLE_TRACES % COMPARE_COSTS];
            assert_ok(compare_on_trace(&traces[i % TABLE_TRACES], evidence, cost_ns, which, &random,
                                       &result));
            compare_totals_add(&got, which, &result);
            assert_true(cost_ns * which->truth > 500e3 || result.elapsed_ns < 1e9);
        }
        if (got.covered < 0.93 * got.count || got.wrong > 0.01 * got.count ||
            got.right < least_right * got.count)
            fail_msg("%s: of %g, %g covered, %g right and %g wrong", which->name, got.count,
                     got.covered, got.right, got.wrong);
    }
    for (size_t i = 0; i < TABLE_TRACES; i++)
        trace_free(&traces[i]);
}

TEST(with_stall_evidence)
{
    check_replays(true, 0.9);
}

TEST(without_stall_evidence)
{
    check_replays(false, 0.6);
}

/* Two-sided 99%, from a table. */
TEST(t_is_students)
{
    assert_float_equal(student_t(2.5758, 5), 4.032, 0.1);
    assert_float_equal(student_t(2.5758, 7), 3.499, 0.04);
    assert_float_equal(student_t(2.5758, 23), 2.807, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_stall_evidence),
        cmocka_unit_test(without_stall_evidence),
        cmocka_unit_test(t_is_students),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
