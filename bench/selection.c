/* Wrong picks and calls spent on replayed contention, beside the targets and models of three
 * peers' policies. Traces named as arguments replace the project's own. */
#include <stdio.h>
#include <stdlib.h>

#include "../tests/selection/table.h"
#include "simulate/trace_file.h"
#include "support/targets.h"

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_kpick(const trace *traces, size_t count)
{
    printf("kpick on %zu replayed traces, live mode, default options (targets in brackets)\n",
           count);
    printf("%-9s %6s %8s %25s %13s %8s %12s\n", "evidence", "slower", "races", "wrong picks",
           "mean calls", "clear", "clear, wrong");
    for (size_t i = 0; i < TABLE_ROWS; i++) {
        const table_row *row = &table_rows[i];
        replay_totals got;
        require(table_replay(traces, count, row, NULL, row->ratio == 10 ? 1000000 : 100000, &got));
        figure(exactly(percent(got.wrong, got.races)), "%", no_target(),
               "wrong picks at %gx, %s evidence", row->ratio, row->evidence ? "with" : "without");
        figure(exactly((double)got.calls / (double)got.races), "calls", no_target(),
               "mean calls at %gx, %s evidence", row->ratio, row->evidence ? "with" : "without");
        printf("%-9s %5gx %8lu %7lu %7.4f%% (%5g%%) %7.1f (%3g) %7.2f%% %12lu  %s\n",
               row->evidence ? "with" : "without", row->ratio, (unsigned long)got.races,
               (unsigned long)got.wrong, percent(got.wrong, got.races), 100 * row->most_wrong,
               (double)got.calls / (double)got.races, row->most_calls,
               percent(got.verdicts[KPICK_CLEAR], got.races), (unsigned long)got.wrong_and_clear,
               judge_target(table_row_is_met(row, &got), "%gx, %s evidence", row->ratio,
                            row->evidence ? "with" : "without"));
        fflush(stdout);
    }
}

static void print_peers(const trace *traces, size_t count)
{
    static const struct {
        const char *name;
        peer_policy *policy;
        uint64_t races;
    } peers[] = {
        {"one timed call (Quadrants)", peer_one_timed_call, 100000},
        {"block mean (TunableOp)", peer_block_mean, 100000},
        {"block median (Triton)", peer_block_median, 4000},
    };
    printf("\nModels of peers' policies, not their programs: wrong picks and mean calls\n");
    printf("%-27s %7s", "", "races");
    for (size_t i = 0; i < TABLE_ROWS / 2; i++)
        printf(" %14gx", table_rows[i].ratio);
    printf("\n");
    for (size_t peer = 0; peer < sizeof peers / sizeof *peers; peer++) {
        printf("%-27s %7lu", peers[peer].name, (unsigned long)peers[peer].races);
        for (size_t i = 0; i < TABLE_ROWS / 2; i++) {
            replay_totals got;
            require(table_replay(traces, count, &table_rows[i], peers[peer].policy,
                                 peers[peer].races, &got));
            printf(" %7.3f%% %6.0f", percent(got.wrong, got.races),
                   (double)got.calls / (double)got.races);
        }
        printf("\n");
        fflush(stdout);
    }
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? (size_t)argc - 1 : TABLE_TRACES;
    trace *traces = require_memory(count * sizeof *traces);
    if (argc == 1)
        require(table_load_traces(traces));
    for (int i = 1; i < argc; i++)
        require(trace_load(argv[i], &traces[i - 1]));

    print_kpick(traces, count);
    print_peers(traces, count);
    for (size_t i = 0; i < count; i++)
        trace_free(&traces[i]);
    free(traces);
    return finish_benchmark("selection");
}
