/* kpick tune */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/ops.h>

#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/tune/insights.h"
#include "cli/tune/report.h"
#include "cli/tune/shape_list.h"
#include "cli/tune/supervise.h"
#include "support/error.h"
#include "support/monotonic.h"

#define FIELD(name) .offset = offsetof(tune_request, name)

static kpick_status read_op(const option_spec *option, const char *text, void *field)
{
    (void)option;
    return json_object_set_new_nocheck(*(json_t **)field, text, json_true()) == 0
               ? KPICK_OK
               : error_no_memory("reading it");
}

static kpick_status read_another_shape(const option_spec *option, const char *text, void *field)
{
    (void)option;
    return shape_list_add_text(*(json_t **)field, text);
}

static kpick_status read_shapes(const option_spec *option, const char *text, void *field)
{
    kpick_status status = claim_input(option->name, text);
    return status ? status : shape_list_add_file(*(json_t **)field, text);
}

static kpick_status read_tag(const option_spec *option, const char *text, void *field)
{
    const char *fault = text_label_fault(text);
    return fault ? error_set(KPICK_ERROR_INVALID, "it %s", fault) : read_text(option, text, field);
}

/* The library makes missing folders, and would only warn of the rest after the work was done. */
static kpick_status read_cache(const option_spec *option, const char *text, void *field)
{
    int obstacle = obstacle_to_writing(text);
    return obstacle && obstacle != ENOENT ? error_set(KPICK_ERROR_INVALID, "%s", strerror(obstacle))
                                          : read_text(option, text, field);
}

static const option_spec options[] = {
    {"--plugin", "FILE", WORKSHOP_PLUGIN_HELP, FIELD(shop.plugin), read_input_path, 0, 0},
    {"--op", "NAME", "tune only this op; repeatable", FIELD(ops), read_op, 0, 0},
    {"--shape", "M,N,...",
     "tune this shape, or the crossovers in a range like 1..512,64; repeatable", FIELD(shapes),
     read_another_shape, 0, 0},
    {"--shapes", "FILE", "the same for each line of a shape log or CSV file; repeatable",
     FIELD(shapes), read_shapes, 0, 0},
    {"--arch", "ARCH", WORKSHOP_ARCH_HELP, FIELD(shop.arch), read_text,
     .choices = WORKSHOP_ARCH_CHOICES},
    {"--budget", "TIME", "start no trial after this long, such as 2s (default: no limit)",
     FIELD(budget_ns), read_duration, 1, DAY_NS},
    {"--cache", "FILE", "default: $KPICK_CACHE, else kpick/cache.jsonl in the XDG cache folder",
     FIELD(shop.cache), read_cache, 0, 0},
    {"--evidence", "FILE", "write every sample there, for kpick explain, replay and report",
     FIELD(evidence), read_output_path, 0, 0},
    {"--tag", "TEXT", "the application's cache_tag", FIELD(shop.tag), read_tag, 0, 0},
    {"--timeout", "TIME", "a trial's deadline (default 10s); a first run has 12 times as long",
     FIELD(timeout_ns), read_duration, MILLISECOND_NS, DAY_NS},
    {"--threads", "N", "also race the bundled ops' impls on N threads", FIELD(shop.threads),
     read_count, 1, KPICK_OPS_MAX_THREADS},
    {"--flush", NULL, "empty the caches before each trial, as the application's policy must",
     FIELD(flush_caches)},
    {"--no-isolate", NULL, "run impls in this process, as for a debugger", FIELD(no_isolate)},
    {"--dry-run", NULL, "only list the cases", FIELD(dry_run)},
    {"--json", NULL, "print the outcome as JSON", FIELD(json)},
    {0},
};

static kpick_status claim_cache(const char *path)
{
    char calibration[PATH_MAX + sizeof ".calibration"];
    snprintf(calibration, sizeof calibration, "%s.calibration", path);
    kpick_status status = claim_output("the cache", path);
    return status ? status : claim_input("the calibration", calibration);
}

/* Open MPI's launcher sets the first pair, and those that speak PMI the second. */
static void read_rank(tune_request *request)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i][0]), *size = getenv(names[i][1]);
        if (rank && size && parse_count(rank, &request->rank) &&
            parse_count(size, &request->ranks) && request->rank < request->ranks)
            return;
    }
    request->rank = 0;
    request->ranks = 1;
}

static exit_status tune(tune_request *request, tune_outcome *outcome)
{
    static char own_evidence[PATH_MAX];
    read_rank(request);
    if (request->evidence && request->ranks > 1) {
        snprintf(own_evidence, sizeof own_evidence, "%s.%" PRIu64, request->evidence,
                 request->rank);
        request->evidence = own_evidence;
        if (claim_output("--evidence", own_evidence) != KPICK_OK) {
            complain("%s", kpick_last_error());
            return EXIT_USAGE;
        }
    }
    if (!request->shop.cache)
        request->shop.cache = kpick_default_cache_path();
    if (!request->shop.cache && !request->dry_run)
        complain("there is no HOME, so no decision will be stored; name a file with --cache");
    if (request->shop.cache && claim_cache(request->shop.cache) != KPICK_OK) {
        complain("%s", kpick_last_error());
        return EXIT_USAGE;
    }

    exit_status status = supervise_tuning(request, outcome);
    /* There may be more ranks than cases. */
    bool has_report = status != EXIT_USAGE && (json_object_size(outcome->cases) > 0 ||
                                               (request->rank > 0 && status == EXIT_HOLDS));
    bool lost_evidence = has_report && request->evidence && !request->dry_run &&
                         insights_save(request, outcome) != KPICK_OK;
    if (lost_evidence)
        complain("%s", kpick_last_error());
    bool holds = has_report && report_outcome(request, outcome);
    if (status != EXIT_HOLDS)
        complain("%s", outcome->failure);
    if (status == EXIT_HOLDS && holds && (lost_evidence || outcome->lost_cache))
        return EXIT_USAGE;
    return status == EXIT_HOLDS && !holds ? EXIT_FAILED : status;
}

static exit_status run_tune(char **arguments)
{
    tune_request request = {.ops = json_object(),
                            .shapes = json_object(),
                            .shop.arch = "cpu",
                            .start_ns = monotonic_ns(),
                            .timeout_ns = 10 * SECOND_NS};
    tune_outcome outcome = {.cases = json_object()};
    exit_status status = command_read_options(&tune_command, arguments, &request)
                             ? tune(&request, &outcome)
                             : EXIT_USAGE;
    json_decref(outcome.cases);
    json_decref(request.shapes);
    json_decref(request.ops);
    return status;
}

const command tune_command = {
    .name = "tune",
    .summary = "race the bundled ops or a plugin's now, and cache the decisions",
    .description =
        "Checks and races each case's impls, and stores the decisions in the cache that the\n"
        "library reads. Impls run in a worker process: one that crashes or hangs is named, and\n"
        "the rest still race. A plugin's spaces are searched first. Under mpirun, the ranks share\n"
        "the cases out. Exit status 1 means that an impl misbehaved or a case failed.\n",
    .examples = "  kpick tune --budget 2s --evidence run.json\n"
                "  kpick tune --op sgemm --shape 64,3072,768 --arch cuda\n"
                "  kpick tune --op sgemm --shape 1..512,2304,768 --budget 10s\n"
                "  kpick tune --plugin libmine.so --shapes shapes.csv\n",
    .options = options,
    .run = run_tune,
};
