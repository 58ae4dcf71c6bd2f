#include "cli/base/output.h"
#include "cli/stress_test/confidence.h"
#include "cli/stress_test/report.h"

/* The model has no verdicts, and so gets NULL. */
static json_t *policy_json(const policy_totals *policy, uint64_t runs, json_t *verdicts)
{
    json_t *ratio = policy->ratio_median > 0
                        ? json_pack("{s:f, s:f, s:f}", "p5", policy->ratio_low, "median",
                                    policy->ratio_median, "p95", policy->ratio_high)
                        : json_null();
    return json_pack("{s:I, s:f, s:o*, s:I, s:o}", "wrong", (json_int_t)policy->wrong,
                     "wrong_rate_upper_95", rate_upper_bound_95(policy->wrong, runs), "verdicts",
                     verdicts, "trials", (json_int_t)policy->trials, "measured_ratio", ratio);
}

static json_t *verdicts_json(const uint64_t *counts)
{
    return json_pack("{s:I, s:I, s:I}", "clear", (json_int_t)counts[KPICK_CLEAR], "tie",
                     (json_int_t)counts[KPICK_TIE], "provisional",
                     (json_int_t)counts[KPICK_PROVISIONAL]);
}

static json_t *saved_json(const stress_outcome *outcome)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < outcome->saved_count; i++)
        if (!outcome->saved[i].error)
            json_list_add(&paths, json_from_text(outcome->saved[i].path));
    return paths;
}

json_t *report_json(const stress_settings *settings, const stress_outcome *outcome)
{
    const policy_totals *policies = outcome->policies;
    /* A replay's report is the same every time. */
    json_t *elapsed =
        settings->trace_path ? json_null() : json_integer((json_int_t)outcome->elapsed_ns);
    json_t *evidence =
        json_pack("{s:I, s:I}", "checked_trials", (json_int_t)outcome->checked_trials,
                  "stalled_trials", (json_int_t)outcome->stalled_trials);
    json_t *calibration = outcome->cost.iteration_ns > 0
                              ? json_pack("{s:f, s:f}", "launch_ns", outcome->cost.launch_ns,
                                          "iteration_ns", outcome->cost.iteration_ns)
                              : json_null();
    return json_pack(
        "{s:s, s:b, s:o, s:o, s:o, s:b, s:o, s:I, s:o, s:o, s:o, s:o, s:o}", "arch", outcome->arch,
        "available", true, "device", json_from_text(outcome->device), "clock",
        json_from_text(outcome->clock[0] ? outcome->clock : NULL), "calibration", calibration,
        "holds", outcome_holds(outcome, settings), "failure",
        json_from_text(outcome->failure[0] ? outcome->failure : NULL), "runs",
        (json_int_t)outcome->runs, "elapsed_ns", elapsed, "evidence", evidence, "kpick",
        policy_json(&policies[POLICY_KPICK], outcome->runs, verdicts_json(outcome->verdicts)),
        "one_timed_call_model", policy_json(&policies[POLICY_MODEL], outcome->runs, NULL), "saved",
        saved_json(outcome));
}
