/* What a stress test came to: as JSON, and from that as text. */
#include "cli/stress_test/stress.h"

json_t *stress_settings_json(const stress_settings *settings)
{
    const work_range *work = &settings->work;
    json_t *range =
        json_pack("{sI sI ss}", "least", (json_int_t)work->least, "most", (json_int_t)work->most,
                  "unit", work->in_iterations ? "iterations" : "ns");
    return json_pack("{sI sI sf so sI so sb so ss? sb}", "workers", (json_int_t)settings->workers,
                     "runs", (json_int_t)settings->runs, "ratio", settings->ratio, "work", range,
                     "seed", (json_int_t)settings->seed, "load", load_json(&settings->load),
                     "evidence", !settings->no_evidence, "trace",
                     json_from_text(settings->trace_path), "clock", settings->clock, "host_impl",
                     settings->host_impl);
}

json_t *stress_fields_json(const stress_settings *settings, json_t *reports)
{
    return json_pack("{s{so so}}", "stress", "settings", stress_settings_json(settings), "archs",
                     reports);
}

static int compare_ratios(const void *a, const void *b, void *policy)
{
    float first = ((const stress_result *)a)->policies[*(size_t *)policy].ratio;
    float second = ((const stress_result *)b)->policies[*(size_t *)policy].ratio;
    return (first > second) - (first < second);
}

/* The model has no verdicts, and so gets NULL. */
static json_t *policy_json(size_t policy, stress_result *results, size_t runs, json_t *verdicts)
{
    json_int_t wrong = 0, trials = 0;
    size_t known = 0;
    for (size_t i = 0; i < runs; i++) {
        wrong += results[i].policies[policy].wrong;
        trials += results[i].policies[policy].trials;
        known += results[i].policies[policy].ratio > 0;
    }
    qsort_r(results, runs, sizeof *results, compare_ratios, &policy);
#define RATIO_AT(place) (double)results[runs - known + (place)].policies[policy].ratio
    json_t *ratio = known ? json_pack("{sf sf sf}", "p5", RATIO_AT(known / 20), "median",
                                      RATIO_AT(known / 2), "p95", RATIO_AT(known - 1 - known / 20))
                          : json_null();
    return json_pack("{sI sf so* sI so}", "wrong", wrong, "wrong_rate_upper_95",
                     rate_upper_bound_95((uint64_t)wrong, runs), "verdicts", verdicts, "trials",
                     trials, "measured_ratio", ratio);
}

json_t *stress_report(stress_board *board, const char *failure, uint64_t elapsed_ns, json_t *saved)
{
    const stress_settings *settings = board->settings;
    size_t runs = 0;
    json_int_t counts[KPICK_PROVISIONAL + 1] = {0}, checked = 0, stalled = 0;
    for (uint64_t i = 0; i < settings->runs && i < board->taken_runs; i++) {
        stress_result each = board->results[i];
        if (each.verdict == KPICK_UNDECIDED)
            continue;
        board->results[runs++] = each;
        counts[each.verdict]++;
        checked += each.checked_trials;
        stalled += each.stalled_trials;
    }
    json_t *own =
        policy_json(POLICY_KPICK, board->results, runs,
                    json_pack("{sI sI sI}", "clear", counts[KPICK_CLEAR], "tie", counts[KPICK_TIE],
                              "provisional", counts[KPICK_PROVISIONAL]));
    json_t *calibration = board->cost.iteration_ns > 0
                              ? json_pack("{sf sf}", "launch_ns", board->cost.launch_ns,
                                          "iteration_ns", board->cost.iteration_ns)
                              : json_null();
    const char *device = settings->trace_path
                             ? TEXT("a replayed trace of %zu rows", settings->recorded.count)
                             : board->device->identity;
    /* A replay's report is the same every time. */
    json_t *elapsed = settings->trace_path ? json_null() : json_integer((json_int_t)elapsed_ns);
    return json_pack(
        "{ss sb so so so sb so sI so s{sI sI} so so so}", "arch", board->device->arch, "available",
        true, "device", *device ? json_from_text(device) : json_string(""), "clock",
        json_from_text(board->clock), "calibration", calibration, "holds",
        !*failure && runs == settings->runs && integer_in(own, "wrong") == 0, "failure",
        json_from_text(failure), "runs", (json_int_t)runs, "elapsed_ns", elapsed, "evidence",
        "checked_trials", checked, "stalled_trials", stalled, "kpick", own, "one_timed_call_model",
        policy_json(POLICY_MODEL, board->results, runs, NULL), "saved", saved);
}

#define AMOUNT(amount)                                                                             \
    (settings->work.in_iterations ? TEXT("%" PRIu64, amount) : TEXT("%s", TIME(amount)))

static void print_settings(const stress_settings *settings, const json_t *report)
{
    const work_range *work = &settings->work;
    const json_t *cost = json_object_get(report, "calibration"),
                 *evidence = json_object_get(report, "evidence");
    const char *device = text_in(report, "device"), *clock = text_in(report, "clock");
    bool on_cpu = same(text_in(report, "arch"), "cpu");
    int64_t runs = integer_in(report, "runs");
    print_line(COLOUR_BOLD, "%s%s%s", text_in(report, "arch"), *device ? ": " : "", device);
    say("  fast impl %s%s%s%s, slow impl %gx that, seed %" PRIu64, AMOUNT(work->least),
        work->least != work->most ? TEXT(" to %s", AMOUNT(work->most)) : "",
        work->in_iterations ? " iterations" : "", json_is_object(cost) ? " and a launch" : "",
        settings->ratio, settings->seed);
    if (json_is_object(cost))
        say("  calibration: a launch takes %s, and 1000 iterations %s",
            TIME(number_in(cost, "launch_ns")), TIME(1000 * number_in(cost, "iteration_ns")));
    if (!on_cpu && clock)
        say("  clock: %s%s", clock, settings->host_impl ? "; a host impl races a kernel" : "");
    if (settings->trace_path)
        say("  %" PRId64 " runs over %s", runs, settings->trace_path);
    else
        say("  %" PRId64 " runs in %s, workers: %" PRIu64 ", extra load: %s", runs,
            TIME(number_in(report, "elapsed_ns")), settings->workers,
            load_text(&settings->load).text);
    if (integer_in(evidence, "checked_trials") > 0)
        say("  stall evidence: %.1f%% of kpick's trials held a stall",
            100 * number_in(evidence, "stalled_trials") / number_in(evidence, "checked_trials"));
    else if (runs > 0 && on_cpu)
        say("  stall evidence: %s", settings->no_evidence ? "withheld" : "none on this system");
    putchar('\n');
}

static void print_policies(const json_t *own, const json_t *model, double runs)
{
    const json_t *own_ratio = json_object_get(own, "measured_ratio"),
                 *model_ratio = json_object_get(model, "measured_ratio");
    json_t *verdicts = json_object_get(own, "verdicts");
    text_table table = {.alignment = "lrr"};
#define BOTH(format, scale, first, second, field)                                                  \
    TEXT(format, (scale)*number_in(first, field)), TEXT(format, (scale)*number_in(second, field))
#define SPAN(ratio) TEXT("%.2f to %.2f", number_in(ratio, "p5"), number_in(ratio, "p95"))
    ROW(table, "policy", "kpick", "one-timed-call model");
    ROW(table, "wrong picks", BOTH("%.0f", 1, own, model, "wrong"));
    ROW(table, "wrong rate, 95% upper bound",
        BOTH("%.3g%%", 100, own, model, "wrong_rate_upper_95"));
    FOR_VALUES (count, verdicts)
        ROW(table, TEXT("%s verdicts", KEY_OF(count)), TEXT("%.0f", json_number_value(count)), "-");
    ROW(table, "trials per run", BOTH("%.1f", 1 / runs, own, model, "trials"));
    ROW(table, "measured ratio, median", BOTH("%.2f", 1, own_ratio, model_ratio, "median"));
    ROW(table, "measured ratio, 5% to 95%", SPAN(own_ratio), SPAN(model_ratio));
    table_finish(&table);
    putchar('\n');
}

void stress_report_print(const stress_settings *settings, const json_t *report)
{
    const json_t *own = json_object_get(report, "kpick");
    int64_t runs = integer_in(report, "runs"), wrong = integer_in(own, "wrong");
    print_settings(settings, report);
    if (runs > 0)
        print_policies(own, json_object_get(report, "one_timed_call_model"), (double)runs);
    FOR_ITEMS (path, json_object_get(report, "saved"))
        say("samples of a wrong pick: %s", json_string_value(path));
    if (wrong > MAX_SAVED_PICKS)
        say("only the first %d wrong picks are saved", MAX_SAVED_PICKS);
    if (flag_in(report, "holds"))
        print_line(COLOUR_GOOD, "holds: kpick never picked the slow impl in %" PRId64 " runs",
                   runs);
    if (wrong > 0)
        print_line(COLOUR_BAD,
                   "fails: kpick picked the slow impl in %" PRId64 " of %" PRId64 " runs", wrong,
                   runs);
    if (text_in(report, "failure") || (uint64_t)runs < settings->runs)
        print_line(COLOUR_BAD,
                   "fails: the test was cut short after %" PRId64 " of %" PRIu64 " runs", runs,
                   settings->runs);
}
