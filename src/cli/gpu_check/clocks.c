/* Device events against the wall clock around the same runs, from little work to much. */
#include <inttypes.h>

#include "cli/base/isolated.h"
#include "cli/gpu/timing.h"
#include "cli/gpu_check/checks.h"
#include "support/text.h"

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
    return NULL;
}

static void add_row(finding_list *findings, const spin_timing *timing, uint32_t work,
                    const char *fault)
{
    char subject[32], spread[64] = "";
    snprintf(subject, sizeof subject, "%7" PRIu32 " iterations", work);
    if (timing->work.groups > 1)
        snprintf(spread, sizeof spread, " (over %" PRIu32 " workgroups, for the loop cap)",
                 timing->work.groups);
    finding *item = finding_add(findings, fault ? RESULT_FAILED : RESULT_PASSED, subject,
                                "events %8s, wall %8s%s%s", duration_text(timing->sample_ns).text,
                                duration_text(timing->call_ns).text, spread, fault ? fault : "");
    finding_add_figure(item, "iterations", work);
    finding_add_figure(item, "workgroups", timing->work.groups);
    finding_add_figure(item, "events_ns", timing->sample_ns);
    finding_add_figure(item, "wall_ns", timing->call_ns);
}

kpick_status check_clocks(kpick_device *device, kpick_context *context, finding_list *findings)
{
    (void)context;
    double resolution_ns = kpick_device_describe(device)->event_resolution_ns;
    if (resolution_ns <= 0) {
        finding_add(findings, RESULT_SKIPPED, "events", "this device has none");
        return KPICK_OK;
    }
    spinner spin;
    spin_timing rows[ROWS];
    isolated_step("loading the spin kernel");
    kpick_status status = spinner_open(&spin, device, 0);
    for (uint32_t row = 0, work = LEAST_WORK; status == KPICK_OK && row < ROWS; row++, work *= 10) {
        isolated_step("verifying %" PRIu32 " iterations", work);
        rows[row].work = spin_in_groups(&spin, work);
        status = spin_and_verify(&rows[row].work);
    }
    if (status == KPICK_OK) {
        isolated_step("timing the spin kernel");
        status = time_spins(rows, ROWS, KPICK_CLOCK_DEFAULT, RUNS);
    }
    for (uint32_t row = 0, work = LEAST_WORK; status == KPICK_OK && row < ROWS; row++, work *= 10)
        add_row(findings, &rows[row], work, fault_of(rows, row, resolution_ns));
    spinner_close(&spin);
    return status;
}
