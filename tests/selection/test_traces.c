/* The targets, on replayed contention. `make bench` runs the same with many more races. */
#include <stdlib.h>

#include "support/testing.h"
#include "table.h"

static trace traces[TABLE_TRACES];

static void assert_row_is_met(const trace *recorded, size_t count, const table_row *row,
                              uint64_t races)
{
    replay_totals totals;
    assert_ok(table_replay(recorded, count, row, NULL, races, &totals));
    if (!table_row_is_met(row, &totals))
        fail_msg("%gx %s evidence: %lu wrong of %lu, %lu clear, %.1f calls each", row->ratio,
                 row->evidence ? "with" : "without", (unsigned long)totals.wrong,
                 (unsigned long)totals.races, (unsigned long)totals.verdicts[KPICK_CLEAR],
                 (double)totals.calls / (double)totals.races);
}

TEST(every_row_of_the_table_is_met)
{
    for (size_t i = 0; i < TABLE_ROWS; i++)
        assert_row_is_met(traces, TABLE_TRACES, &table_rows[i],
                          table_rows[i].ratio >= 2 ? 10000 : 2000);
}

TEST(the_table_is_met_with_no_idle_trace_to_help)
{
    for (size_t i = 0; i < TABLE_ROWS; i++)
        assert_row_is_met(traces + 1, TABLE_TRACES - 1, &table_rows[i], 800);
}

TEST(the_suite_catches_one_timed_call_picking_the_10x_slower_impl)
{
    replay_totals totals;
    const table_row *row = &table_rows[0];
    assert_ok(table_replay(traces, TABLE_TRACES, row, peer_one_timed_call, 10000, &totals));
    assert_in_range(totals.wrong, 20, 200);
    /* Its wrong picks alone must fail the row. */
    totals.verdicts[KPICK_CLEAR] = totals.races;
    assert_false(table_row_is_met(row, &totals));
}

TEST(the_models_of_peers_pick_rightly_with_no_noise)
{
    peer_policy *const peers[] = {peer_one_timed_call, peer_block_mean, peer_block_median};
    trace quiet;
    assert_ok(trace_create(&(trace_row){1e6, 1e6, 1e6}, 1, &quiet));
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        replay_totals totals;
        assert_ok(table_replay(&quiet, 1, &table_rows[3], peers[i], 8, &totals));
        assert_int_equal(totals.races, 8);
        assert_int_equal(totals.wrong, 0);
    }
    trace_free(&quiet);
}

TEST(a_player_stalls_on_entering_a_row_and_wraps)
{
    trace recorded;
    assert_ok(trace_create((trace_row[]){{1000, 1000, 1000}, {5400, 400, 100}}, 2, &recorded));
    trace_player player = trace_play(&recorded, 0);
    trace_work(&player, 1050);
    assert_float_equal(player.now_ns, 1000 + 5000 + 200, 0);
    trace_work(&player, 1100);
    assert_float_equal(player.now_ns, 6200 + 6400, 0);
    assert_float_equal(player.stalled_ns, 10000, 0);
    trace_free(&recorded);
}

TEST(a_replay_repeats_exactly)
{
    replay_totals first, second;
    assert_ok(table_replay(traces, TABLE_TRACES, &table_rows[6], NULL, 200, &first));
    assert_ok(table_replay(traces, TABLE_TRACES, &table_rows[6], NULL, 200, &second));
    assert_memory_equal(&first, &second, sizeof first);
}

static int load_traces(void **state)
{
    (void)state;
    return table_load_traces(traces) == KPICK_OK ? 0 : -1;
}

static int free_traces(void **state)
{
    (void)state;
    for (size_t i = 0; i < TABLE_TRACES; i++)
        trace_free(&traces[i]);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_of_the_table_is_met),
        cmocka_unit_test(the_table_is_met_with_no_idle_trace_to_help),
        cmocka_unit_test(the_suite_catches_one_timed_call_picking_the_10x_slower_impl),
        cmocka_unit_test(the_models_of_peers_pick_rightly_with_no_noise),
        cmocka_unit_test(a_player_stalls_on_entering_a_row_and_wraps),
        cmocka_unit_test(a_replay_repeats_exactly),
    };
    return cmocka_run_group_tests(tests, load_traces, free_traces);
}
