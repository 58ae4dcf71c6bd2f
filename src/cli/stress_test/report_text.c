#include <inttypes.h>

#include "cli/base/output.h"
#include "cli/base/table.h"
#include "cli/stress_test/confidence.h"
#include "cli/stress_test/report.h"
#include "support/text.h"

static duration_string amount_text(const work_range *work, uint64_t amount)
{
    duration_string out = duration_text((double)amount);
    if (work->in_iterations)
        snprintf(out.text, sizeof out.text, "%" PRIu64, amount);
    return out;
}

static void print_settings(const stress_settings *settings, const stress_outcome *outcome)
{
    const work_range *work = &settings->work;
    bool ranged = work->least != work->most;
    print_line(COLOUR_BOLD, "%s%s%s", outcome->arch, outcome->device[0] ? ": " : "",
               outcome->device);
    print_line(
        COLOUR_NONE, "  fast impl %s%s%s%s%s, slow impl %gx that, seed %" PRIu64,
        amount_text(work, work->least).text, ranged ? " to " : "",
        ranged ? amount_text(work, work->most).text : "", work->in_iterations ? " iterations" : "",
        outcome->cost.iteration_ns > 0 ? " and a launch" : "", settings->ratio, settings->seed);
    if (outcome->cost.iteration_ns > 0)
        print_line(COLOUR_NONE, "  calibration: a launch takes %s, and 1000 iterations %s",
                   duration_text(outcome->cost.launch_ns).text,
                   duration_text(1000 * outcome->cost.iteration_ns).text);
    if (outcome->on_gpu && outcome->clock[0])
        print_line(COLOUR_NONE, "  clock: %s%s", outcome->clock,
                   settings->host_impl ? "; a host impl races a kernel" : "");
    if (settings->trace_path)
        print_line(COLOUR_NONE, "  %" PRIu64 " runs over %s", outcome->runs, settings->trace_path);
    else
        print_line(COLOUR_NONE, "  %" PRIu64 " runs in %s, workers: %" PRIu64 ", extra load: %s",
                   outcome->runs, duration_text((double)outcome->elapsed_ns).text,
                   settings->workers, load_text(&settings->load).text);

    if (outcome->checked_trials > 0)
        print_line(COLOUR_NONE, "  stall evidence: %.1f%% of kpick's trials held a stall",
                   100 * (double)outcome->stalled_trials / (double)outcome->checked_trials);
    else if (outcome->runs > 0 && !outcome->on_gpu)
        print_line(COLOUR_NONE, "  stall evidence: %s",
                   settings->no_evidence ? "withheld" : "none on this system");
}

static void print_policies(const stress_outcome *outcome)
{
    const policy_totals *const first = outcome->policies, *const end = first + POLICY_COUNT;
    text_table table = {.alignment = "lrr"};
    table_add(&table, "policy");
    table_add(&table, "kpick");
    table_add(&table, "one-timed-call model");

    table_add(&table, "wrong picks");
    for (const policy_totals *policy = first; policy < end; policy++)
        table_add(&table, "%" PRIu64, policy->wrong);
    table_add(&table, "wrong rate, 95%% upper bound");
    for (const policy_totals *policy = first; policy < end; policy++)
        table_add(&table, "%.3g%%", 100 * rate_upper_bound_95(policy->wrong, outcome->runs));
    for (kpick_verdict verdict = KPICK_CLEAR; verdict <= KPICK_PROVISIONAL; verdict++) {
        table_add(&table, "%s verdicts", kpick_verdict_name(verdict));
        table_add(&table, "%" PRIu64, outcome->verdicts[verdict]);
        table_add(&table, "-");
    }
    table_add(&table, "trials per run");
    for (const policy_totals *policy = first; policy < end; policy++)
        table_add(&table, "%.1f", (double)policy->trials / (double)outcome->runs);
    table_add(&table, "measured ratio, median");
    for (const policy_totals *policy = first; policy < end; policy++)
        table_add(&table, "%.2f", policy->ratio_median);
    table_add(&table, "measured ratio, 5%% to 95%%");
    for (const policy_totals *policy = first; policy < end; policy++)
        table_add(&table, "%.2f to %.2f", policy->ratio_low, policy->ratio_high);
    table_finish(&table);
}

static void print_conclusion(const stress_settings *settings, const stress_outcome *outcome)
{
    uint64_t wrong = outcome->policies[POLICY_KPICK].wrong;
    for (const saved_pick *pick = outcome->saved; pick < outcome->saved + outcome->saved_count;
         pick++)
        if (!pick->error)
            print_line(COLOUR_NONE, "samples of run %" PRIu64 ": %s", pick->run, pick->path);
    if (wrong > MAX_SAVED_PICKS)
        print_line(COLOUR_NONE, "only the first %d wrong picks are saved", MAX_SAVED_PICKS);

    if (outcome_holds(outcome, settings))
        print_line(COLOUR_GOOD, "holds: kpick never picked the slow impl in %" PRIu64 " runs",
                   outcome->runs);
    if (wrong > 0)
        print_line(COLOUR_BAD,
                   "fails: kpick picked the slow impl in %" PRIu64 " of %" PRIu64 " runs", wrong,
                   outcome->runs);
    if (outcome->failure[0] || outcome->runs < settings->runs)
        print_line(COLOUR_BAD,
                   "fails: the test was cut short after %" PRIu64 " of %" PRIu64 " runs",
                   outcome->runs, settings->runs);
}

void report_print(const stress_settings *settings, const stress_outcome *outcome)
{
    print_settings(settings, outcome);
    putchar('\n');
    if (outcome->runs > 0) {
        print_policies(outcome);
        putchar('\n');
    }
    print_conclusion(settings, outcome);
}
