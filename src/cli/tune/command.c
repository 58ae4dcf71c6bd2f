/* kpick tune */
#include "cli/tune/tune.h"

static tune_request request = {.shop.arch = "cpu", .timeout_ns = 10 * SECOND_NS};

static void read_tag(const option_spec *option, const char *text)
{
    if (text_label_fault(text))
        refuse("it %s", text_label_fault(text));
    read_text(option, text);
}

static const option_spec options[] = {
    PLUGIN_OPTION(&request.shop.plugin),
    {"--op", "NAME", "tune only this op; repeatable", &request.ops, .read = read_another},
    {"--shape", "M,N,...",
     "tune this shape, or the crossovers in a range like 1..512,64; repeatable", &request.shapes,
     .read = read_another_shape},
    {"--shapes", "FILE", "the same for each line of a shape log or CSV file; repeatable",
     &request.shapes, .read = read_shapes_file},
    ARCH_OPTION(&request.shop.arch),
    {"--budget", "TIME", "start no trial after this long, such as 2s (default: no limit)",
     &request.budget_ns, read_duration, 1, .most = DAY_NS},
    {"--cache", "FILE", "default: $KPICK_CACHE, else kpick/cache.jsonl in the XDG cache folder",
     &request.shop.cache, .read = read_text},
    {"--evidence", "FILE", "write every sample there, for kpick explain, replay and report",
     &request.evidence, .read = read_output_path},
    {"--tag", "TEXT", "the application's cache_tag", &request.shop.tag, .read = read_tag},
    {"--timeout", "TIME", "a trial's deadline (default 10s); a first run has 12 times as long",
     &request.timeout_ns, read_duration, MILLISECOND_NS, .most = DAY_NS},
    {"--threads", "N", "also race the bundled ops' impls on N threads", &request.shop.threads,
     read_count, 1, .most = KPICK_OPS_MAX_THREADS},
    {"--flush", NULL, "empty the caches before each trial, as the application's policy must",
     .field = &request.flush_caches},
    {"--no-isolate", NULL, "run impls in this process, as for a debugger",
     .field = &request.no_isolate},
    {"--dry-run", NULL, "only list the cases", .field = &request.dry_run},
    JSON_OPTION,
    {0},
};

/* Open MPI's launcher sets the first pair, and those that speak PMI the second. */
static void read_rank(void)
{
    static const char *const names[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"}};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        const char *rank = getenv(names[i][0]), *size = getenv(names[i][1]);
        if (rank && size && parse_count(rank, &request.rank) && parse_count(size, &request.ranks) &&
            request.rank < request.ranks)
            return;
    }
    request.rank = 0;
    request.ranks = 1;
}

static void claim_files(void)
{
    static char own_evidence[TEXT_BYTES];
    if (request.evidence && request.ranks > 1) {
        request.evidence = format_text(own_evidence, "%s.%" PRIu64, request.evidence, request.rank);
        claim_output("--evidence", own_evidence);
    }
    /* The library would only warn, after the work was done. */
    if (request.shop.cache)
        check_writable("--cache", request.shop.cache, true);
    else
        request.shop.cache = kpick_default_cache_path();
    if (request.shop.cache) {
        claim_output("the cache", request.shop.cache);
        claim_input("the calibration", TEXT("%s.calibration", request.shop.cache));
    } else if (!request.dry_run) {
        complain("there is no HOME, so no decision will be stored; name a file with --cache");
    }
}

static exit_status run_tune(char **operands)
{
    (void)operands;
    static tune_outcome outcome;
    outcome.cases = json_object();
    request.start_ns = monotonic_ns();
    read_rank();
    claim_files();
    exit_status status = tune_with_workers(&request, &outcome);
    ranges_spread_calls(outcome.cases);
    /* There may be more ranks than cases. */
    bool has_report = status != EXIT_USAGE && (json_object_size(outcome.cases) > 0 ||
                                               (request.rank > 0 && status == EXIT_HOLDS));
    bool lost_evidence =
        has_report && request.evidence && !request.dry_run && !save_evidence(&request, &outcome);
    bool holds = has_report && report_outcome(&request, &outcome);
    if (status != EXIT_HOLDS)
        give_up(status, "%s", outcome.failure);
    return !holds ? EXIT_FAILED : lost_evidence || outcome.lost_cache ? EXIT_USAGE : EXIT_HOLDS;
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
    .details =
        "A plugin creates its ops on the device that it is given, or returns KPICK_ERROR_ABSENT.\n"
        "On a GPU, the cases of ops that it left on the CPU are left out. It may link libkpick.so\n"
        "or nothing.\n"
        "\n"
        "A crash or hang in an impl, or in a hook that runs for it, excludes that impl from the\n"
        "shape until kpick cache prune --op; a fresh worker goes on. A point of a space is only\n"
        "ruled out. A crash in the reference or in making arguments fails the case. So does\n"
        "SIGKILL, which is taken for a lack of memory. Ctrl-C keeps what was finished.\n"
        "\n"
        "A shapes file may have 10,000,000 lines of 4,096 bytes, and 200,000 shapes. With --op,\n"
        "other ops' lines are skipped. A repeated line is one more call. A leading apostrophe\n"
        "keeps a name from being a formula, so '=1+1 is the op =1+1.\n"
        "\n"
        "Each rank writes its evidence to FILE.RANK. Give the ranks one cache, or merge theirs.\n"
        "\n"
        "The JSON has arch, device, cache, tag, cases, summary, shares, crossovers and failure.\n"
        "An op's share is its cases' calls times their winners' times, over the same for all ops.\n"
        "\"At most\" is the whole suite's gain if that op took no time.\n",
    .options = options,
    .run = run_tune,
};
