/* kpick stress */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/commands.h"
#include "cli/stress_test/arch.h"
#include "cli/stress_test/evidence.h"
#include "cli/stress_test/report.h"
#include "cli/stress_test/worker.h"
#include "simulate/trace_file.h"
#include "support/error.h"
#include "support/text.h"

static const double MAX_RATIO = 1e6;
static const uint64_t MAX_WORK = 10 * SECOND_NS; /* and as many iterations */
static const double MAX_SLOW_NS = 100e9;
static const double MAX_GPU_ITERATIONS = 1e9;

static kpick_status read_clock(const option_spec *option, const char *text, void *field)
{
    (void)option;
    for (stress_clock clock = STRESS_CLOCK_EVENTS; clock <= STRESS_CLOCK_WALL; clock++) {
        if (strcmp(text, stress_clock_name(clock)) == 0) {
            *(stress_clock *)field = clock;
            return KPICK_OK;
        }
    }
    return error_set(KPICK_ERROR_INVALID, "choose from events, wall");
}

static kpick_status read_ratio(const option_spec *option, const char *text, void *field)
{
    (void)option;
    double *ratio = field;
    if (parse_decimal(text, ratio) && *ratio > 1 && *ratio <= MAX_RATIO)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID, "expected a number above 1, up to %.0f", MAX_RATIO);
}

static kpick_status read_work(const option_spec *option, const char *text, void *field)
{
    (void)option;
    work_range *work = field;
    char least[64];
    bool fits = (size_t)snprintf(least, sizeof least, "%s", text) < sizeof least;
    char *dots = strstr(least, "..");
    const char *most = dots ? dots + 2 : least;
    if (dots)
        *dots = '\0';

    work->in_iterations = parse_count(least, &work->least);
    bool (*parse)(const char *, uint64_t *) = work->in_iterations ? parse_count : parse_duration;
    if (fits && parse(least, &work->least) && parse(most, &work->most) && work->least > 0 &&
        work->least <= work->most && work->most <= MAX_WORK)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID,
                     "expected a duration from 1ns to 10s (50us), from 1 to %" PRIu64
                     " loop iterations (10000), or a rising range of either (2us..2ms)",
                     MAX_WORK);
}

#define FIELD(name) .offset = offsetof(stress_settings, name)

static const option_spec options[] = {
    {"--arch", "ARCH", "cpu (default), vulkan, cuda, hip, cuda:1, auto, or all present",
     FIELD(arch), read_arch, KPICK_ARCH_CPU, .choices = "cpu vulkan cuda hip all auto"},
    {"--workers", "W", "processes that race at once (default 4)", FIELD(workers), read_count, 1,
     MAX_WORKERS},
    {"--runs", "N", "races, of all workers together (default 1000)", FIELD(runs), read_count, 1,
     10000000},
    {"--ratio", "R", "the slow impl's work over the fast one's (default 10)", FIELD(ratio),
     read_ratio},
    {"--work", "AMOUNT", "the fast impl: 50us (default), 2us..2ms, or iterations", FIELD(work),
     read_work},
    {"--clock", "CLOCK", "on a GPU: events (default) or wall", FIELD(clock), read_clock,
     .choices = "events wall"},
    {"--host-impl", NULL, "on a GPU: race a host impl, fast or slow by turns, against a kernel",
     FIELD(host_impl)},
    {"--seed", "S", "for each run's work and trial order (default 1)", FIELD(seed), read_count, 0,
     INT64_MAX},
    {"--load", "KIND[:N],...", LOAD_HELP, FIELD(load), read_load, .choices = LOAD_CHOICES},
    {"--no-evidence", NULL, "race without stall evidence", FIELD(no_evidence)},
    {"--timeout", "TIME", "longest wait for a worker to end one call (default 30s)",
     FIELD(timeout_ns), read_duration, MILLISECOND_NS, 3600 * SECOND_NS},
    {"--trace", "FILE", "replay a trace from kpick record, instead of running live",
     FIELD(trace_path), read_input_path},
    {"--save", "DIR", "where wrong picks' samples go (default $TMPDIR or /tmp)", FIELD(save_folder),
     read_text},
    {"--evidence", "FILE", "write the report, the first runs' samples and wrong picks' there",
     FIELD(evidence_path), read_output_path},
    {"--json", NULL, "print the report as JSON", FIELD(json)},
    {0},
};

static kpick_status prepare_replay(stress_settings *settings)
{
    const char *clash = settings->workers > 1                ? "--workers"
                        : load_size(&settings->load) > 0     ? "--load"
                        : strcmp(settings->arch, "cpu") != 0 ? "an --arch other than cpu"
                                                             : NULL;
    if (clash)
        return error_set(KPICK_ERROR_INVALID,
                         "--trace cannot go with %s: the trace stands for the whole machine",
                         clash);
    if (settings->work.in_iterations)
        return error_set(KPICK_ERROR_INVALID, "--trace needs --work as a duration, such as 50us");
    return trace_load(settings->trace_path, &settings->recorded);
}

/* A folder that was asked for is checked now, and not when a rare wrong pick would be lost. */
static kpick_status prepare_save_folder(const char *folder)
{
    struct stat about;
    bool exists = (mkdir(folder, 0777) == 0 || errno == EEXIST) && stat(folder, &about) == 0;
    if (exists && S_ISDIR(about.st_mode) && access(folder, W_OK | X_OK) == 0)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID, "--save \"%.1000s\": %s", folder,
                     strerror(exists && !S_ISDIR(about.st_mode) ? ENOTDIR : errno));
}

static kpick_status check_gpu_options(const stress_settings *settings)
{
    bool on_cpu = strcmp(settings->arch, "cpu") == 0,
         by_events = settings->clock == STRESS_CLOCK_EVENTS;
    if (on_cpu && (settings->host_impl || by_events))
        return error_set(KPICK_ERROR_INVALID, "%s needs a GPU as --arch",
                         by_events ? "--clock events" : "--host-impl");
    if (settings->host_impl && by_events)
        return error_set(KPICK_ERROR_INVALID,
                         "--host-impl cannot go with --clock events, which do not time the host");
    if (settings->host_impl && settings->work.in_iterations)
        return error_set(KPICK_ERROR_INVALID,
                         "--host-impl needs --work as a duration, such as 50us");
    double slow = (double)settings->work.most * settings->ratio;
    if (!on_cpu && settings->work.in_iterations && slow > MAX_GPU_ITERATIONS)
        return error_set(KPICK_ERROR_LIMIT,
                         "--work times --ratio gives %.0f iterations; on a GPU the limit is %.0f",
                         slow, MAX_GPU_ITERATIONS);
    return KPICK_OK;
}

static kpick_status complete_settings(stress_settings *settings)
{
    double slow_ns = (double)settings->work.most * settings->ratio;
    if (!settings->work.in_iterations && slow_ns > MAX_SLOW_NS)
        return error_set(KPICK_ERROR_LIMIT,
                         "--work times --ratio gives a slow impl of %s; the limit is %s",
                         duration_text(slow_ns).text, duration_text(MAX_SLOW_NS).text);
    const stress_settings defaults = stress_default_settings();
    if (!settings->workers)
        settings->workers = settings->trace_path ? 1 : defaults.workers;
    kpick_status status = check_gpu_options(settings);
    if (status == KPICK_OK && settings->trace_path)
        status = prepare_replay(settings);
    if (status == KPICK_OK && settings->evidence_path)
        status = spool_open(&settings->spool);
    if (status == KPICK_OK && settings->save_folder)
        return prepare_save_folder(settings->save_folder);
    settings->save_folder = defaults.save_folder;
    return status;
}

static exit_status skip_arch(const stress_settings *settings, const probed_device *device,
                             json_t **reports)
{
    if (strcmp(settings->arch, "all") != 0)
        complain("%s is absent: %s", device->address, device->reason);
    else if (!settings->json)
        print_line(COLOUR_NONE, "%s: skipped: %s", device->arch, device->reason);
    json_list_add(reports, probed_device_json(device));
    return EXIT_ABSENT;
}

static exit_status test_arch(const stress_settings *settings, const probed_device *device,
                             json_t **reports)
{
    stress_outcome outcome;
    stress_device(settings, device, &outcome);
    json_list_add(reports, report_json(settings, &outcome));
    if (!settings->json)
        report_print(settings, &outcome);

    for (const saved_pick *pick = outcome.saved; pick < outcome.saved + outcome.saved_count; pick++)
        if (pick->error)
            complain("cannot save %s: %s", pick->path, strerror(pick->error));
    if (outcome.failure[0])
        complain("%s", outcome.failure);
    return outcome_holds(&outcome, settings) ? EXIT_HOLDS : EXIT_FAILED;
}

static exit_status test_archs(const stress_settings *settings)
{
    json_t *reports = json_array();
    exit_status overall = EXIT_ABSENT;
    probed_device devices[ARCH_COUNT];
    size_t count = probe_archs(settings->arch, KPICK_ARCH_CPU, devices);
    for (size_t i = 0; i < count && (i == 0 || !interruption()); i++) {
        exit_status status = devices[i].status == KPICK_ERROR_ABSENT
                                 ? skip_arch(settings, &devices[i], &reports)
                                 : test_arch(settings, &devices[i], &reports);
        if (overall == EXIT_ABSENT || status == EXIT_FAILED)
            overall = status;
    }
    if (settings->json)
        print_json(json_pack("{s:i, s:s, s:b, s:o, s:O}", "kpick_stress", 1, "version",
                             kpick_version(), "holds", overall == EXIT_HOLDS, "settings",
                             stress_settings_json(settings), "archs", reports));
    if (settings->spool && spool_save(settings, json_incref(reports)) != KPICK_OK) {
        complain("%s", kpick_last_error());
        overall = overall == EXIT_HOLDS ? EXIT_USAGE : overall;
    }
    json_decref(reports);
    return overall;
}

static exit_status run_stress(char **arguments)
{
    stress_settings settings = stress_default_settings();
    /* For these two it matters whether they were given. */
    settings.workers = 0;
    settings.save_folder = NULL;
    if (!command_read_options(&stress_command, arguments, &settings))
        return EXIT_USAGE;
    exit_status status = EXIT_USAGE;
    if (complete_settings(&settings) == KPICK_OK)
        status = test_archs(&settings);
    else
        complain("%s", kpick_last_error());
    if (settings.spool)
        fclose(settings.spool);
    trace_free(&settings.recorded);
    return status;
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
    .options = options,
    .run = run_stress,
};
