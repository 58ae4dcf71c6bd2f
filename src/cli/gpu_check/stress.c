/* The stress test, at the settings that matter most on a GPU. */
#include "cli/stress_test/stress.h"
#include "cli/gpu_check/checks.h"

/* With fewer, a slow or hung device could pass for lack of chances to fail. */
enum { LEAST_RUNS = 20 };

static const struct {
    const char *subject, *clock; /* with no clock, a host impl races */
    bool as_quadrants;           /* 100 iterations against 10,000; else a true 10x */
} cases[] = {
    {"100 to 10,000, events", "events", true}, {"100 to 10,000, wall", "wall", true},
    {"true 10x, events", "events", false},     {"true 10x, wall", "wall", false},
    {"true 10x, host impl", NULL, false},
};

static void judge(const char *subject, const stress_settings *settings, const json_t *report)
{
    const json_t *own = json_object_get(report, "kpick");
    int64_t runs = integer_in(report, "runs"), wrong = integer_in(own, "wrong");
    bool enough = runs >= LEAST_RUNS || (uint64_t)runs == settings->runs;
    if (text_in(report, "failure"))
        add_finding(RESULT_FAILED, subject, NULL, "after %" PRId64 " runs: %s", runs,
                    text_in(report, "failure"));
    else
        add_finding(PASSED_IF(enough && wrong == 0), subject, NULL,
                    "%" PRId64 " wrong in %" PRId64 " runs%s, ratio %.1f; one timed call: %" PRId64
                    " wrong",
                    wrong, runs, enough ? "" : " (too few in the time)",
                    number_in(json_object_get(own, "measured_ratio"), "median"),
                    integer_in(json_object_get(report, "one_timed_call_model"), "wrong"));
}

json_t *check_stress(const probed_device *device, uint64_t runs, uint64_t deadline_ns)
{
    json_t *reports = json_array();
    for (size_t i = 0; i < LENGTH_OF(cases) && !interruption(); i++) {
        if (same(cases[i].clock, "events") && device->event_resolution_ns <= 0) {
            add_finding(RESULT_SKIPPED, cases[i].subject, NULL, "this device has no events");
            continue;
        }
        uint64_t length_ns = share_of_time(deadline_ns, LENGTH_OF(cases) - i);
        stress_settings settings = {USUAL_STRESS,
                                    .workers = device->is_exclusive ? 1 : USUAL_WORKERS,
                                    .clock = cases[i].clock, .host_impl = !cases[i].clock,
                                    .deadline_ns = monotonic_ns() + length_ns};
        settings.runs = runs;
        settings.timeout_ns = settings.timeout_ns < length_ns ? settings.timeout_ns : length_ns;
        if (cases[i].as_quadrants) {
            settings.work = (work_range){100, 100, .in_iterations = true};
            settings.ratio = 100;
        }
        json_t *report = stress_device(&settings, device), *picks = json_array();
        judge(cases[i].subject, &settings, report);
        /* The result file may be all that leaves the machine, so it takes the samples too. */
        FOR_ITEMS (path, json_object_get(report, "saved"))
            json_array_append_new(picks, json_load_file(json_string_value(path), 0, NULL));
        json_array_append_new(reports, json_pack("{ss so so so}", "subject", cases[i].subject,
                                                 "settings", stress_settings_json(&settings),
                                                 "report", report, "wrong_picks", picks));
    }
    return reports;
}
