/* Device events against the wall clock around the same runs, from little work to much. */
#include "cli/gpu_check/checks.h"

enum { ROWS = 5, LEAST_WORK = 100, RUNS = 30 };

/* The two clocks may tick at slightly different rates. */
static const double MOST_SHARE = 1.05;
/* At the most work the launch is a small part, so events must hold most of the wall time, and far
 * more than they do at the least work. */
static const double LEAST_SHARE = 0.5, LEAST_GROWTH = 10;

static const char *fault_of(const spin_timing *rows, size_t row, double resolution_ns)
{
    const spin_timing *timing = &rows[row];
    if (timing->sample_ns > MOST_SHARE * timing->call_ns + 2 * resolution_ns)
        return ": the events are longer than the wall time around them";
    if (row == ROWS - 1 && timing->sample_ns < LEAST_SHARE * timing->call_ns)
        return ": the events miss over half of the wall time";
    if (row == ROWS - 1 && timing->sample_ns <= LEAST_GROWTH * rows[0].sample_ns)
        return ": the events have not grown tenfold with the work";
    return "";
}

void check_clocks(void)
{
    spin_timing rows[ROWS];
    bench_load_spinner();
    for (uint32_t row = 0, work = LEAST_WORK; row < ROWS; row++, work *= 10) {
        worker_step("verifying %u iterations", work);
        rows[row].work = spin_in_groups(work);
        spin_and_verify(&rows[row].work);
    }
    worker_step("timing the spin kernel");
    time_spins(rows, ROWS, KPICK_CLOCK_DEFAULT, RUNS);
    for (uint32_t row = 0, work = LEAST_WORK; row < ROWS; row++, work *= 10) {
        const spin_timing *each = &rows[row];
        const char *fault = fault_of(rows, row, bench.info->event_resolution_ns);
        uint32_t groups = each->work.groups;
        add_finding(PASSED_IF(!*fault), TEXT("%7u iterations", work),
                    FIGURES({"iterations", work}, {"workgroups", groups},
                            {"events_ns", each->sample_ns}, {"wall_ns", each->call_ns}),
                    "events %8s, wall %8s%s%s", TIME(each->sample_ns), TIME(each->call_ns),
                    groups > 1 ? TEXT(" (over %u workgroups, for the loop cap)", groups) : "",
                    fault);
    }
}
