/* kpick check */
#include "cli/check/check.h"

static check_run run = {.request = {.shards = 1, .jobs = 1, .timeout_ns = 60 * SECOND_NS}};

static void read_shard(const option_spec *option, const char *text)
{
    (void)option;
    char *rest = TEXT("%s", text);
    check_request *asked = &run.request;
    if (!parse_count(strsep(&rest, "/"), &asked->shard) || !rest ||
        !parse_count(rest, &asked->shards) || asked->shard >= asked->shards ||
        asked->shards > KPICK_MAX_SHARDS)
        refuse("expected I/N, with I from 0 to N - 1 and N at most %u", KPICK_MAX_SHARDS);
}

static void read_serial(const option_spec *option, const char *text)
{
    read_choice(&(option_spec){.field = &text, .choices = option->choices}, text);
    run.request.is_serial[arch_in(text)] = true;
}

static void read_exclusion(const option_spec *option, const char *text)
{
    if (strlen(text) > 1023)
        refuse("it is over the limit of 1023 bytes");
    char *reason = TEXT("%s", text), *rest = strsep(&reason, "=");
    const char *arch = strsep(&rest, ":"), *op = strsep(&rest, ":");
    if (!op || !reason || !reason[strspn(reason, " \t")])
        refuse("expected %s; the reason is required", option->value);
    if (arch_in(arch) == KPICK_ARCH_DEFAULT)
        refuse("choose its arch from cpu, vulkan, cuda, hip");
    shape_line line = {0};
    if (rest)
        read_shape(&(option_spec){.field = &line}, rest);
    json_t **list = option->field;
    *list = list_with(*list ? *list : json_array(),
                      json_pack("{ss so so* so}", "arch", arch, "op", json_from_text(op), "shape",
                                rest ? shape_json(line.shape, line.rank) : NULL, "reason",
                                json_from_text(reason)));
}

static const option_spec options[] = {
    {"--arch", "ARCH", "cpu, vulkan, cuda, hip, or a device such as cuda:1 (default: all present)",
     &run.request.arch, read_text, .choices = "cpu vulkan cuda hip"},
    {"--op", "NAME", "check only this op; repeatable", &run.request.ops, .read = read_another},
    PLUGIN_OPTION(&run.request.plugin),
    {"--shard", "I/N", "check only shard I, from 0, of N (default 0/1)", &run.request.shard,
     .read = read_shard},
    {"--costs", "LOG...", "balance the shards by the times in these logs, not by estimates",
     &run.request.cost_logs, .read = read_another},
    {"--log", "FILE", "write the log that kpick verify reads", &run.request.log,
     .read = read_output_path},
    {"--junit", "FILE", "write JUnit XML", &run.request.junit, .read = read_output_path},
    {"--jobs", "J", "worker processes (default 1)", &run.request.jobs, read_count, 1,
     .most = MOST_CHILDREN_AWAITED},
    {"--serial", "ARCH", "give this arch one worker at most; repeatable", &run.request.is_serial,
     read_serial, .choices = "cpu vulkan cuda hip"},
    {"--threads", "N", "bound OpenMP and BLAS to N; check the bundled threaded impls",
     &run.request.threads, read_count, 1, .most = 4096},
    {"--timeout", "TIME", "each case's deadline (default 60s)", &run.request.timeout_ns,
     read_duration, MILLISECOND_NS, .most = 3600 * SECOND_NS},
    {"--reruns", "N", "try a failed case N more times; one that then passes is flaky",
     &run.request.reruns, read_count, 0, .most = 100},
    {"--exclude", "ARCH:OP[:SHAPE]=REASON", "leave these cases out, and count them; repeatable",
     &run.request.exclusions, .read = read_exclusion},
    JSON_OPTION,
    {0},
};

/* gcc's OpenMP runtime, which a plugin shares with this program, reads these before main. So the
 * program starts again, unless it began with them. */
static void bound_threads(const char *count)
{
    static const char *const names[] = {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT",
                                        "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                        "BLIS_NUM_THREADS"};
    bool was_set = true, is_set = true;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        was_set &= same(getenv(names[i]), count);
        is_set &= setenv(names[i], count, 1) == 0;
    }
    if (!was_set && (!is_set || execv(own_program_path(), command_line) != 0))
        give_up(EXIT_FAILED, "--threads: cannot start again with the bound set: %s",
                strerror(errno));
}

static exit_status run_check(char **operands)
{
    (void)operands;
    if (run.request.threads)
        bound_threads(TEXT("%" PRIu64, run.request.threads));
    inventory_take(&run);
    costs_assign_owners(&run);
    pool_run(&run);
    bool lost_junit = run.request.junit && !junit_write(&run);
    exit_status status = summary_finish(&run.summary, run.request.shards == 1);
    return status == EXIT_HOLDS && lost_junit ? EXIT_USAGE : status;
}

const command check_command = {
    .name = "check",
    .summary = "run every impl of every case against the CPU reference",
    .description =
        "Checks the bundled ops or a plugin's, whole or as one of N shards balanced by cost.\n"
        "Impls run in worker processes: a crash or hang costs one case, and names the impl.\n"
        "Only kpick verify, given every shard's log, can pass a sharded run.\n",
    .examples = "  kpick check --op rmsnorm\n"
                "  kpick check --arch vulkan --shard 3/8 --log shard-3.jsonl\n"
                "  kpick check --jobs 8 --serial cuda --exclude 'cuda:saxpy=a driver bug'\n",
    .details =
        "A plugin must create its ops, with a check and the same data, on both the device and the\n"
        "CPU. An impl that declines is unsupported. Of a space, each case checks one point. Cases\n"
        "that a plugin leaves on the CPU can fail a GPU's run, but cannot pass it alone.\n"
        "\n"
        "Give every shard the same files, --costs, --threads and --exclude. For more than a few\n"
        "dozen shards, balance them with --costs. Exit status 1 means that a case failed, timed\n"
        "out or crashed, or that an unsharded run executed nothing.\n",
    .options = options,
    .run = run_check,
};
