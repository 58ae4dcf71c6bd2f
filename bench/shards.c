/* How evenly each way of splitting the bundled matrix loads its shards, on measured case times.
 * With no arguments it checks the matrix ten times on the CPU; else it reads the logs named, of one
 * inventory. The least of a case's odd runs is its measured cost, and the splits are judged on the
 * least of its even runs, so that no split is judged on the times that made it. */
#include <math.h>

#include "cli/check_log/log.h"
#include "support/error.h"
#include "support/programs.h"
#include "support/targets.h"

enum { FEW_SHARDS = 8, MANY_SHARDS = 128, RUNS = 10 };

static size_t count;
static double estimates[LOG_MAX_CASES], earlier_times[LOG_MAX_CASES], times[LOG_MAX_CASES];
static uint32_t owners[LOG_MAX_CASES], runs[LOG_MAX_CASES];

static void read_times(const char *path)
{
    log_reader log = log_open(path, NULL);
    if (count && count != json_array_size(log.cases))
        require(error_set(KPICK_ERROR_INVALID, "%.900s has another inventory", path));
    count = json_array_size(log.cases);
    while (log_next_result(&log)) {
        const json_t *result = log.result, *listed = log.listed;
        int64_t index = integer_in(result, "case");
        double time = (double)integer_in(result, "elapsed_ns");
        uint32_t run = ++runs[index];
        if (run <= 2 || (run % 2 == 0 && time < times[index]))
            times[index] = time;
        if (run == 1 || (run % 2 == 1 && time < earlier_times[index]))
            earlier_times[index] = time;
        estimates[index] = (double)estimate_check_ns(listed);
    }
    log_close(&log);
}

static void measure_times(void)
{
    path_string kpick = beside_this_program("../bin/kpick"),
                log = beside_this_program("shards.jsonl");
    char *words[] = {kpick.text,        (char[]){"check"}, (char[]){"--arch=cpu"},
                     (char[]){"--log"}, log.text,          NULL};
    program_finish(program_start(words, -1, -1), "kpick check");
    read_times(log.text);
}

/* With NULL for `costs`, by index modulo. */
static double slowest_shard(const double *costs, uint32_t shards)
{
    if (costs)
        require(kpick_assign_shards(costs, count, shards, owners));
    double loads[MANY_SHARDS] = {0}, slowest = 0;
    for (size_t i = 0; i < count; i++) {
        double *load = &loads[costs ? owners[i] : i % shards];
        *load += times[i];
        slowest = fmax(slowest, *load);
    }
    return slowest;
}

static void print_split(const char *name, const double *costs, double total, double longest)
{
    double few = slowest_shard(costs, FEW_SHARDS) / (total / FEW_SHARDS);
    double many = slowest_shard(costs, MANY_SHARDS) / fmax(total / MANY_SHARDS, longest);
    target wanted = costs ? at_most(1.1) : no_target();
    printf("%-16s %12.3f %-6s %19.3f %s\n", name, few,
           figure(exactly(few), "x", wanted, "slowest of 8 shards, by %s", name), many,
           figure(exactly(many), "x", wanted, "slowest of 128 shards, by %s", name));
}

int main(int argc, char **argv)
{
    for (int run = 0; argc == 1 && run < RUNS; run++)
        measure_times();
    for (int i = 1; i < argc; i++)
        read_times(argv[i]);
    double total = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (runs[i] == 0)
            require(error_set(KPICK_ERROR_INVALID, "no log has a result for case %zu", i));
        total += times[i];
        longest = fmax(longest, times[i]);
    }
    if (total == 0)
        require(error_set(KPICK_ERROR_INVALID, "the logs hold no times"));
    printf("The slowest shard: %zu cases, %.1f s in all, the longest %.0f ms (targets: 1.100)\n",
           count, total / 1e9, longest / 1e6);
    printf("%-16s %12s %26s\n", "split by", "of 8 / mean", "of 128 / lower bound");
    print_split("index modulo", NULL, total, longest);
    print_split("estimates", estimates, total, longest);
    print_split("measured costs", earlier_times, total, longest);
    return finish_benchmark("shards");
}
