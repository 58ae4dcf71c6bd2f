#include "table.h"

#include "simulate/trace_file.h"

const table_row table_rows[TABLE_ROWS] = {
    {10, true, 0, 16, 0.99},     {2, true, 0.0001, 40, 0},    {1.2, true, 0.0002, 40, 0},
    {1.05, true, 0.002, 100, 0}, {10, false, 0, 24, 0.9},     {2, false, 0.0002, 60, 0},
    {1.2, false, 0.02, 80, 0},   {1.05, false, 0.05, 160, 0},
};

kpick_status table_load_traces(trace traces[TABLE_TRACES])
{
    static const char *const paths[TABLE_TRACES] = {
        "tests/traces/idle.csv",
        "tests/traces/four-workers.csv",
        "tests/traces/sixteen-workers.csv",
        "tests/traces/bursty.csv",
        "tests/traces/memory-and-forks.csv",
    };
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < TABLE_TRACES && status == KPICK_OK; i++)
        status = trace_load(paths[i], &traces[i]);
    return status;
}

kpick_status table_replay(const trace *traces, size_t trace_count, const table_row *row,
                          peer_policy *peer, uint64_t races, replay_totals *totals)
{
    static const double costs_ns[] = {5e3, 50e3, 450e3, 3e6};
    const size_t costs = sizeof costs_ns / sizeof *costs_ns, cells = trace_count * costs;
    *totals = (replay_totals){0};
    kpick_status status = KPICK_OK;
    for (size_t cell = 0; cell < cells && status == KPICK_OK; cell++) {
        const replay_setting setting = {
            .recorded = &traces[cell / costs],
            .fast_ns = costs_ns[cell % costs],
            .ratio = row->ratio,
            .evidence = row->evidence,
            .peer = peer,
            .seed = cell * 10000 + (uint64_t)(row->ratio * 100),
        };
        status = replay_races(&setting, races / cells, totals);
    }
    return status;
}

bool table_row_is_met(const table_row *row, const replay_totals *totals)
{
    double races = (double)totals->races, clear = (double)totals->verdicts[KPICK_CLEAR];
    return races > 0 && (double)totals->wrong <= row->most_wrong * races &&
           (double)totals->calls <= row->most_calls * races && clear >= row->least_clear * races &&
           (double)totals->wrong_and_clear <= TABLE_MOST_WRONG_CLEAR * clear;
}
