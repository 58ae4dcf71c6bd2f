/* The stress test, at the settings that matter most on a GPU. */
#include <inttypes.h>

#include "cli/base/output.h"
#include "cli/gpu_check/checks.h"
#include "cli/stress_test/arch.h"
#include "cli/stress_test/report.h"
#include "support/monotonic.h"

/* With fewer, a slow or hung device could pass for lack of chances to fail. */
enum { LEAST_RUNS = 20 };

typedef struct {
    const char *subject;
    stress_clock clock;
    bool as_quadrants; /* 100 iterations against 10,000; else a true 10x */
    bool host_impl;
} stress_case;

static const stress_case cases[] = {
    {"100 to 10,000, events", STRESS_CLOCK_EVENTS, true, false},
    {"100 to 10,000, wall", STRESS_CLOCK_WALL, true, false},
    {"true 10x, events", STRESS_CLOCK_EVENTS, false, false},
    {"true 10x, wall", STRESS_CLOCK_WALL, false, false},
    {"true 10x, host impl", STRESS_CLOCK_DEFAULT, false, true},
};
enum { CASE_COUNT = sizeof cases / sizeof *cases };

static stress_settings settings_for(const stress_case *chosen, uint64_t runs, uint64_t length_ns)
{
    stress_settings settings = stress_default_settings();
    settings.runs = runs;
    settings.clock = chosen->clock;
    settings.host_impl = chosen->host_impl;
    settings.deadline_ns = monotonic_ns() + length_ns;
    if (settings.timeout_ns > length_ns)
        settings.timeout_ns = length_ns;
    if (chosen->as_quadrants) {
        settings.work = (work_range){100, 100, .in_iterations = true};
        settings.ratio = 100;
    }
    return settings;
}

static void judge(const char *subject, const stress_settings *settings,
                  const stress_outcome *outcome, finding_list *findings)
{
    const policy_totals *own = &outcome->policies[POLICY_KPICK];
    bool enough = outcome->runs >= LEAST_RUNS || outcome->runs == settings->runs;
    if (outcome->failure[0])
        finding_add(findings, RESULT_FAILED, subject, "after %" PRIu64 " runs: %s", outcome->runs,
                    outcome->failure);
    else
        finding_add(findings, enough && own->wrong == 0 ? RESULT_PASSED : RESULT_FAILED, subject,
                    "%" PRIu64 " wrong in %" PRIu64 " runs%s, ratio %.1f; one timed call: %" PRIu64
                    " wrong",
                    own->wrong, outcome->runs, enough ? "" : " (too few in the time)",
                    own->ratio_median, outcome->policies[POLICY_MODEL].wrong);
}

/* The result file may be all that leaves the machine, so it takes the samples too. */
static json_t *wrong_picks_json(const stress_outcome *outcome)
{
    json_t *picks = json_array();
    for (size_t i = 0; i < outcome->saved_count; i++) {
        const saved_pick *saved = &outcome->saved[i];
        json_t *pick = saved->error ? NULL : json_load_file(saved->path, 0, NULL);
        if (pick)
            json_list_add(&picks, pick);
    }
    return picks;
}

void check_stress(const probed_device *device, uint64_t runs, uint64_t deadline_ns,
                  finding_list *findings, json_t **reports)
{
    for (size_t i = 0; i < CASE_COUNT && !interruption(); i++) {
        if (cases[i].clock == STRESS_CLOCK_EVENTS && device->event_resolution_ns <= 0) {
            finding_add(findings, RESULT_SKIPPED, cases[i].subject, "this device has no events");
            continue;
        }
        stress_settings settings =
            settings_for(&cases[i], runs, share_of_time(deadline_ns, CASE_COUNT - i));
        settings.arch = device->address;
        settings.workers = device->is_exclusive ? 1 : settings.workers;
        stress_outcome outcome;
        stress_device(&settings, device, &outcome);
        judge(cases[i].subject, &settings, &outcome, findings);
        json_list_add(reports, json_pack("{s:s, s:o, s:o, s:o}", "subject", cases[i].subject,
                                         "settings", stress_settings_json(&settings), "report",
                                         report_json(&settings, &outcome), "wrong_picks",
                                         wrong_picks_json(&outcome)));
    }
}
