/* Whether a comparison's interval covers a known truth, and how often it reaches an answer: on
 * replayed traces, then live. An argument picks one part; traces after "replay" replace the
 * project's own. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../tests/evidence/compare_replay.h"
#include "../tests/selection/table.h"
#include "cli/load/load.h"
#include "simulate/trace_file.h"
#include "support/monotonic.h"
#include "support/targets.h"

enum { REPLAYS_IN_CELL = 200, LIVE_IN_CELL = 34, BUSY_PROCESSES_TO_A_CORE = 2 };

static void print_heading(const char *setting)
{
    printf("\n%-24s %7s %8s %7s %7s %9s %9s\n", setting, "runs", "covered", "right", "wrong",
           "mean ms", "most ms");
}

static void report(const char *setting, size_t index, const compare_totals *got)
{
    const char *name = compare_cases[index].name;
    double covered = 100 * got->covered / got->count, wrong = 100 * got->wrong / got->count;
    double right = 100 * got->right / got->count;
    printf("%-24s %7.0f %7.1f%% %6.1f%% %6.2f%% %9.0f %9.0f", name, got->count, covered, right,
           wrong, got->elapsed_ns / got->count / 1e6, got->longest_ns / 1e6);
    figure(exactly(right), "%", no_target(), "%s, %s: right", setting, name);
    printf("  %s", figure(exactly(covered), "%", at_least(93), "%s, %s: covered", setting, name));
    printf(" %s\n", figure(exactly(wrong), "%", at_most(1), "%s, %s: wrong", setting, name));
    fflush(stdout);
}

static void replay(const trace *traces, size_t count, bool evidence)
{
    const char *setting = evidence ? "replayed, with evidence" : "replayed, without";
    uint64_t random = 1;
    print_heading(setting);
    double worst = 1;
    char worst_cell[100] = "";
    for (size_t index = 0; index < COMPARE_CASES; index++) {
        compare_totals all = {0};
        for (size_t cell = 0; cell < count * COMPARE_COSTS; cell++) {
            compare_totals own = {0};
            double cost_ns = compare_costs_ns[cell % COMPARE_COSTS];
            for (int i = 0; i < REPLAYS_IN_CELL; i++) {
                kpick_comparison result;
                require(compare_on_trace(&traces[cell / COMPARE_COSTS], evidence, cost_ns,
                                         &compare_cases[index], &random, &result));
                compare_totals_add(&own, &compare_cases[index], &result);
                compare_totals_add(&all, &compare_cases[index], &result);
            }
            if (own.covered / own.count >= worst)
                continue;
            worst = own.covered / own.count;
            snprintf(worst_cell, sizeof worst_cell, "trace %zu, %g us, %s",
                     cell / COMPARE_COSTS + 1, cost_ns / 1e3, compare_cases[index].name);
        }
        report(setting, index, &all);
    }
    printf("least covered: %.1f%% (%s)  %s\n", 100 * worst, worst_cell,
           figure(exactly(100 * worst), "%", at_least(93), "%s: least covered cell", setting));
}

/* Both impls are the same chain of dependent multiplications, so their times are as their lengths.
 */
__attribute__((noinline)) static void run_chain(uint64_t length)
{
    static uint64_t carried = 1;
    uint64_t value = carried;
    for (uint64_t i = 0; i < length; i++)
        value = value * value + 1;
    carried = value;
}

static void run_a(void *lengths)
{
    run_chain(((const uint64_t *)lengths)[0]);
}

static void run_b(void *lengths)
{
    run_chain(((const uint64_t *)lengths)[1]);
}

static void run_live(const char *setting, bool is_loaded)
{
    static const uint64_t b_lengths[] = {5000, 30000, 200000};
    print_heading(setting);
    double longest_ns = 0;
    for (size_t index = 0; index < COMPARE_CASES; index++) {
        const compare_case *which = &compare_cases[index];
        const kpick_claim claim = {sizeof claim, .at_least = which->at_least,
                                   .within = which->within};
        compare_totals all = {0};
        for (int i = 0; i < 3 * LIVE_IN_CELL; i++) {
            uint64_t lengths[] = {(uint64_t)round(which->truth * (double)b_lengths[i % 3]),
                                  b_lengths[i % 3]};
            kpick_comparison result = {.struct_size = sizeof result};
            require_that(!is_loaded || !load_renew(3 * SECOND_NS), "the load", "has ended");
            require(kpick_compare_functions(NULL, run_a, run_b, lengths, &claim, &result));
            compare_totals_add(&all, which, &result);
        }
        report(setting, index, &all);
        longest_ns = fmax(longest_ns, all.longest_ns);
    }

    kpick_context *context;
    const kpick_context_options sealed = {sizeof sealed, .cache_path = ""};
    const kpick_calibrate_options again = {sizeof again, .flags = KPICK_CALIBRATE_AGAIN};
    require(kpick_context_create(&sealed, &context));
    uint64_t start_ns = monotonic_ns();
    require(kpick_calibrate(context, &again, NULL));
    double calibration_ms = (double)(monotonic_ns() - start_ns) / 1e6;
    kpick_context_destroy(context);
    printf("longest comparison %.0f ms  %s\n", longest_ns / 1e6,
           figure(exactly(longest_ns / 1e6), "ms", at_most(1000), "%s: longest", setting));
    printf("calibration %.0f ms  %s\n", calibration_ms,
           figure(exactly(calibration_ms), "ms", at_most(1000), "%s: calibration", setting));
}

static void run_live_under_load(void)
{
    cpu_set_t cores;
    unsigned wanted =
        BUSY_PROCESSES_TO_A_CORE *
        (sched_getaffinity(0, sizeof cores, &cores) ? 1 : (unsigned)CPU_COUNT(&cores));
    load_mix busy = {{wanted < MAX_GENERATORS_OF_A_KIND ? wanted : MAX_GENERATORS_OF_A_KIND}};
    load_start(&busy, 3 * SECOND_NS);
    interruption_deliver();
    run_live("live, under load", true);
    fact("load", load_text(&busy).text);
    load_stop();
}

static void replay_all(char **paths, size_t path_count)
{
    size_t count = path_count ? path_count : TABLE_TRACES;
    trace *traces = require_memory(count * sizeof *traces);
    if (path_count == 0)
        require(table_load_traces(traces));
    for (size_t i = 0; i < path_count; i++)
        require(trace_load(paths[i], &traces[i]));
    replay(traces, count, true);
    replay(traces, count, false);
    for (size_t i = 0; i < count; i++)
        trace_free(&traces[i]);
    free(traces);
}

static bool is_chosen(const char *chosen, const char *part)
{
    return !chosen || strcmp(chosen, part) == 0;
}

int main(int argc, char **argv)
{
    const char *chosen = argv[1];
    if (!is_chosen(chosen, "replay") && !is_chosen(chosen, "idle") &&
        !is_chosen(chosen, "loaded")) {
        fputs("Usage: compare [replay [TRACE]... | idle | loaded]\n", stderr);
        return 2;
    }
    printf("Paired comparison. Targets: covered at least 93%%, wrong at most 1%%. The rest of the\n"
           "answers are inconclusive.\n");
    if (is_chosen(chosen, "replay"))
        replay_all(argv + (chosen ? 2 : 1), chosen ? (size_t)argc - 2 : 0);
    if (is_chosen(chosen, "idle"))
        run_live("live, idle", false);
    if (is_chosen(chosen, "loaded"))
        run_live_under_load();
    return finish_benchmark("compare");
}
