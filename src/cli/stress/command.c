/* kpick stress */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/base/output.h"
#include "cli/commands.h"
#include "cli/stress/report.h"
#include "cli/stress/supervise.h"
#include "cli/stress/worker.h"
#include "simulate/trace_file.h"
#include "support/error.h"
#include "support/text.h"

static const struct {
    const char *name;
    const stress_rig *rig; /* NULL: not in this build */
} archs[] = {{"cpu", &cpu_rig}, {"vulkan", NULL}, {"cuda", NULL}, {"hip", NULL}};
enum { ARCH_COUNT = sizeof archs / sizeof *archs };

static const char ALL_ARCHS[] = "all";
static const double MAX_RATIO = 1e6;
static const uint64_t MAX_WORK = 10 * SECOND_NS; /* and as many iterations */
static const double MAX_SLOW_NS = 100e9;

static kpick_status read_arch(const option_spec *option, const char *text, void *field)
{
    word_list known = {0};
    for (size_t i = 0; i <= ARCH_COUNT; i++) {
        const char *name = i < ARCH_COUNT ? archs[i].name : ALL_ARCHS;
        if (strcmp(text, name) == 0)
            return read_text(option, name, field);
        word_list_add(&known, name);
    }
    return error_set(KPICK_ERROR_INVALID, "choose from %s", known.text);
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
    {"--arch", "ARCH", "cpu (default), vulkan, cuda, hip, or all that are present", FIELD(arch),
     read_arch},
    {"--workers", "W", "processes that race at once (default 4)", FIELD(workers), read_count, 1,
     MAX_WORKERS},
    {"--runs", "N", "races, of all workers together (default 1000)", FIELD(runs), read_count, 1,
     10000000},
    {"--ratio", "R", "the slow impl's work over the fast one's (default 10)", FIELD(ratio),
     read_ratio},
    {"--work", "AMOUNT", "the fast impl: 50us (default), 2us..2ms, or iterations", FIELD(work),
     read_work},
    {"--seed", "S", "for each run's work and trial order (default 1)", FIELD(seed), read_count, 0,
     INT64_MAX},
    {"--load", "KIND[:N],...", LOAD_HELP, FIELD(load), read_load},
    {"--no-evidence", NULL, "race without stall evidence", FIELD(no_evidence)},
    {"--timeout", "TIME", "longest wait for a worker to end one call (default 30s)",
     FIELD(timeout_ns), read_duration, MILLISECOND_NS, 3600 * SECOND_NS},
    {"--trace", "FILE", "replay a trace from kpick record, instead of running live",
     FIELD(trace_path), read_text},
    {"--save", "DIR", "where wrong picks' samples go (default $TMPDIR or /tmp)", FIELD(save_folder),
     read_text},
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
static kpick_status prepare_save_folder(stress_settings *settings)
{
    const char *folder = settings->save_folder;
    if (!folder) {
        folder = getenv("TMPDIR");
        settings->save_folder = folder && *folder ? folder : "/tmp";
        return KPICK_OK;
    }
    struct stat about;
    bool exists = (mkdir(folder, 0777) == 0 || errno == EEXIST) && stat(folder, &about) == 0;
    if (exists && S_ISDIR(about.st_mode) && access(folder, W_OK | X_OK) == 0)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID, "--save \"%.1000s\": %s", folder,
                     strerror(exists && !S_ISDIR(about.st_mode) ? ENOTDIR : errno));
}

static kpick_status complete_settings(stress_settings *settings)
{
    double slow_ns = (double)settings->work.most * settings->ratio;
    if (!settings->work.in_iterations && slow_ns > MAX_SLOW_NS)
        return error_set(KPICK_ERROR_LIMIT,
                         "--work times --ratio gives a slow impl of %s; the limit is %s",
                         duration_text(slow_ns).text, duration_text(MAX_SLOW_NS).text);
    if (!settings->workers)
        settings->workers = settings->trace_path ? 1 : 4;
    kpick_status status = settings->trace_path ? prepare_replay(settings) : KPICK_OK;
    return status ? status : prepare_save_folder(settings);
}

static exit_status skip_arch(const stress_settings *settings, const char *arch, json_t **reports)
{
    const char *reason = "this build of kpick has no such arch";
    if (strcmp(settings->arch, ALL_ARCHS) != 0)
        complain("%s is absent: %s", arch, reason);
    else if (!settings->json)
        print_line(COLOUR_NONE, "%s: skipped, as %s", arch, reason);
    json_list_add(reports,
                  json_pack("{s:s, s:b, s:s}", "arch", arch, "available", false, "reason", reason));
    return EXIT_ABSENT;
}

static exit_status test_arch(const stress_settings *settings, const char *arch,
                             const stress_rig *rig, json_t **reports)
{
    stress_outcome outcome = {.arch = arch};
    supervise_stress(settings, settings->trace_path ? &trace_rig : rig, &outcome);
    if (settings->json)
        json_list_add(reports, report_json(settings, &outcome));
    else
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
    for (size_t i = 0; i < ARCH_COUNT && !interruption(); i++) {
        if (strcmp(settings->arch, ALL_ARCHS) != 0 && strcmp(settings->arch, archs[i].name) != 0)
            continue;
        exit_status status = archs[i].rig
                                 ? test_arch(settings, archs[i].name, archs[i].rig, &reports)
                                 : skip_arch(settings, archs[i].name, &reports);
        if (overall == EXIT_ABSENT || status == EXIT_FAILED)
            overall = status;
    }
    if (settings->json)
        print_json(json_pack("{s:i, s:s, s:b, s:o, s:O}", "kpick_stress", 1, "version",
                             kpick_version(), "holds", overall == EXIT_HOLDS, "settings",
                             stress_settings_json(settings), "archs", reports));
    json_decref(reports);
    return overall;
}

static exit_status run_stress(char **arguments)
{
    stress_settings settings = {
        .arch = "cpu",
        .runs = 1000,
        .ratio = 10,
        .work = {.least = 50000, .most = 50000},
        .seed = 1,
        .timeout_ns = 30 * SECOND_NS,
    };
    if (!command_read_options(&stress_command, arguments, &settings))
        return EXIT_USAGE;
    exit_status status = EXIT_USAGE;
    if (complete_settings(&settings) == KPICK_OK)
        status = test_archs(&settings);
    else
        complain("%s", kpick_last_error());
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
                "  kpick stress --load bursty:6,memory --no-evidence\n"
                "  kpick stress --trace crowded.csv --runs 100000 --ratio 2\n",
    .options = options,
    .run = run_stress,
};
