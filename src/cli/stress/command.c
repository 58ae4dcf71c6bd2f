/* kpick stress */
#include <sys/stat.h>

#include "cli/stress_test/stress.h"
#include "evidence/writer.h"

static const double MAX_RATIO = 1e6, MAX_SLOW_NS = 100e9, MAX_GPU_ITERATIONS = 1e9;
static const uint64_t MAX_WORK = 10 * SECOND_NS; /* and as many iterations */

static stress_settings settings = {USUAL_STRESS};
static const char *arch = "cpu", *evidence_path;

static void read_ratio(const option_spec *option, const char *text)
{
    double *ratio = option->field;
    if (!parse_decimal(text, NULL, ratio) || *ratio <= 1 || *ratio > MAX_RATIO)
        refuse("expected a number above 1, up to %.0f", MAX_RATIO);
}

static void read_work(const option_spec *option, const char *text)
{
    work_range *work = option->field;
    const char *dots = strstr(text, ".."), *most = dots ? dots + 2 : text;
    const char *least = dots ? TEXT("%.*s", (int)(dots - text), text) : text;
    work->in_iterations = parse_count(least, &work->least);
    bool (*parse)(const char *, uint64_t *) = work->in_iterations ? parse_count : parse_duration;
    if (!parse(least, &work->least) || !parse(most, &work->most) || work->least == 0 ||
        work->least > work->most || work->most > MAX_WORK)
        refuse("expected a duration from 1ns to 10s (50us), from 1 to %" PRIu64
               " loop iterations (10000), or a rising range of either (2us..2ms)",
               MAX_WORK);
}

static const option_spec options[] = {
    {"--arch", "ARCH", "cpu (default), vulkan, cuda, hip, cuda:1, auto, or all present", &arch,
     read_arch, KPICK_ARCH_CPU, .choices = "cpu vulkan cuda hip all auto"},
    {"--workers", "W", "processes that race at once (default 4)", &settings.workers, read_count, 1,
     .most = MAX_WORKERS},
    {"--runs", "N", "races, of all workers together (default 1000)", &settings.runs, read_count, 1,
     .most = 10000000},
    {"--ratio", "R", "the slow impl's work over the fast one's (default 10)", &settings.ratio,
     .read = read_ratio},
    {"--work", "AMOUNT", "the fast impl: 50us (default), 2us..2ms, or iterations", &settings.work,
     .read = read_work},
    {"--clock", "CLOCK", "on a GPU: events (default) or wall", &settings.clock, read_choice,
     .choices = "events wall"},
    {"--host-impl", NULL, "on a GPU: race a host impl, fast or slow by turns, against a kernel",
     .field = &settings.host_impl},
    {"--seed", "S", "for each run's work and trial order (default 1)", &settings.seed, read_count,
     .most = INT64_MAX},
    LOAD_OPTION(&settings.load),
    {"--no-evidence", NULL, "race without stall evidence", .field = &settings.no_evidence},
    {"--timeout", "TIME", "longest wait for a worker to end one call (default 30s)",
     &settings.timeout_ns, read_duration, MILLISECOND_NS, .most = 3600 * SECOND_NS},
    {"--trace", "FILE", "replay a trace from kpick record, instead of running live",
     &settings.trace_path, .read = read_input_path},
    {"--save", "DIR", "where wrong picks' samples go (default $TMPDIR or /tmp)",
     &settings.save_folder, .read = read_text},
    {"--evidence", "FILE", "write the report, the first runs' samples and wrong picks' there",
     &evidence_path, .read = read_output_path},
    JSON_OPTION,
    {0},
};

static void check_settings(void)
{
    bool on_cpu = same(arch, "cpu"), by_events = same(settings.clock, "events");
    double slow = (double)settings.work.most * settings.ratio;
    if (!settings.work.in_iterations && slow > MAX_SLOW_NS)
        refuse("--work times --ratio gives a slow impl of %s; the limit is %s", TIME(slow),
               TIME(MAX_SLOW_NS));
    if (on_cpu && (settings.host_impl || by_events))
        refuse("%s needs a GPU as --arch", by_events ? "--clock events" : "--host-impl");
    if (settings.host_impl && by_events)
        refuse("--host-impl cannot go with --clock events, which do not time the host");
    if (!on_cpu && settings.work.in_iterations && slow > MAX_GPU_ITERATIONS)
        refuse("--work times --ratio gives %.0f iterations; on a GPU the limit is %.0f", slow,
               MAX_GPU_ITERATIONS);
    const char *clash = settings.workers > 1                            ? "--workers"
                        : !same(load_text(&settings.load).text, "none") ? "--load"
                        : !on_cpu                                       ? "an --arch other than cpu"
                                                                        : NULL;
    if (settings.trace_path && clash)
        refuse("--trace cannot go with %s: the trace stands for the whole machine", clash);
    if ((settings.host_impl || settings.trace_path) && settings.work.in_iterations)
        refuse("%s needs --work as a duration, such as 50us",
               settings.host_impl ? "--host-impl" : "--trace");
    if (settings.trace_path && trace_load(settings.trace_path, &settings.recorded) != KPICK_OK)
        refuse("%s", kpick_last_error());
    /* A folder that was asked for is checked now, and not when a rare wrong pick would be lost. */
    const char *folder = settings.save_folder;
    if (folder && ((mkdir(folder, 0777) != 0 && errno != EEXIST) ||
                   access(TEXT("%s/.", folder), W_OK | X_OK) != 0))
        refuse("--save \"%.1000s\": %s", folder, strerror(errno));
}

static exit_status test_arch(const probed_device *device, json_t *reports)
{
    if (device->status == EXIT_ABSENT) {
        if (!same(arch, "all"))
            complain("%s is absent: %s", device->address, device->reason);
        else if (!wants_json)
            say("%s: skipped: %s", device->arch, device->reason);
        json_array_append_new(reports, probed_device_json(device));
        return EXIT_ABSENT;
    }
    json_t *report = stress_device(&settings, device);
    json_array_append_new(reports, report);
    if (!wants_json)
        stress_report_print(&settings, report);
    if (text_in(report, "failure"))
        complain("%s", text_in(report, "failure"));
    return flag_in(report, "holds") ? EXIT_HOLDS : EXIT_FAILED;
}

static bool save_evidence(json_t *reports)
{
    evidence_document document = document_start(fopen(evidence_path, "we"), evidence_path);
    FOR_ITEMS (run, settings.kept)
        document_add(&document, json_incref(run));
    bool is_saved =
        document_finish(&document, stress_fields_json(&settings, json_incref(reports))) == KPICK_OK;
    if (!is_saved)
        complain("%s", kpick_last_error());
    return is_saved;
}

static exit_status run_stress(char **operands)
{
    (void)operands;
    check_settings();
    settings.workers = settings.workers      ? settings.workers
                       : settings.trace_path ? 1
                                             : USUAL_WORKERS;
    settings.kept = evidence_path ? json_array() : NULL;
    json_t *reports = json_array();
    exit_status overall = EXIT_ABSENT;
    probed_device devices[ARCH_COUNT];
    size_t count = probe_archs(arch, KPICK_ARCH_CPU, devices);
    for (size_t i = 0; i < count && (i == 0 || !interruption()); i++) {
        exit_status status = test_arch(&devices[i], reports);
        overall = overall == EXIT_ABSENT || status == EXIT_FAILED ? status : overall;
    }
    if (wants_json)
        print_json(json_pack("{si ss sb so sO}", "kpick_stress", 1, "version", kpick_version(),
                             "holds", overall == EXIT_HOLDS, "settings",
                             stress_settings_json(&settings), "archs", reports));
    bool is_lost = evidence_path && !save_evidence(reports);
    json_decref(reports);
    return is_lost && overall == EXIT_HOLDS ? EXIT_USAGE : overall;
}

const command stress_command = {
    .name = "stress",
    .summary = "count wrong picks between a fast and a slow impl, under contention",
    .description = "Worker processes race a fast impl against a slow one, each run in a fresh\n"
                   "context, beside a model of a dispatcher that times one call of each.\n"
                   "Exits 0 only if every run happened and kpick never picked the slow impl.\n",
    .examples = "  kpick stress --arch cpu --workers 8 --runs 1000 --work 2us..2ms\n"
                "  kpick stress --arch vulkan --work 100 --ratio 100 --clock wall\n"
                "  kpick stress --load bursty:6,memory --no-evidence\n"
                "  kpick stress --trace crowded.csv --runs 100000 --ratio 2\n",
    .details =
        "The impls are two lengths of one loop. On a GPU, a duration is first calibrated against\n"
        "a launch. A busy process computes without pause, a bursty one in 40% of 25 ms slices,\n"
        "and a memory one maps and copies 64 MiB; each kind may have 64. Under a ratio of about\n"
        "1.02, a tie may rightly pick the slow impl. If few trials held a stall, the test met\n"
        "little contention.\n"
        "\n"
        "The first 20 wrong picks are saved as kpick-wrong-ARCH-runN-K.json. --evidence keeps the\n"
        "first 100 runs and 1,000 wrong picks. The JSON has holds, settings and archs. Each arch\n"
        "has runs, failure, evidence and saved; and for kpick and one_timed_call_model: wrong,\n"
        "wrong_rate_upper_95 (Clopper-Pearson), trials and measured_ratio.\n"
        "\n"
        "A trace may have 4,000,000 lines, with its header in the first 100, and values of up to\n"
        "an hour. It stands for the whole machine, so it takes no --workers, --load or GPU.\n",
    .options = options,
    .run = run_stress,
};
