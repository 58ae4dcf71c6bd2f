/* kpick gpu-check */
#include <sys/utsname.h>

#include "cli/gpu_check/checks.h"

/* Five minutes, less a margin for ending processes. */
static const uint64_t TIME_LIMIT_NS = 280 * SECOND_NS;

static const char *arch = "all", *only, *output = "gpu-check.json";
static uint64_t runs = 1000;

static const option_spec options[] = {
    {"--arch", "ARCH", "all present (default), vulkan, cuda, hip, cuda:1 or auto", &arch, read_arch,
     KPICK_ARCH_VULKAN, .choices = "vulkan cuda hip all auto"},
    {"--only", "CHECK", "one check, such as kernels, short or stress", &only, read_choice,
     .choices = "kernels capture streams clocks short flush space overhead program stress"},
    {"--runs", "N", "of each stress setting, as far as time allows (default 1000)", &runs,
     read_count, 1, .most = 1000000},
    {"--output", "FILE", "the result file (default gpu-check.json)", &output, .read = read_text},
    JSON_OPTION,
    {0},
};

typedef struct {
    const char *name, *title;
    void (*run)(void); /* NULL: the stress test */
    enum { ANY, STREAMS, EVENTS } needs;
} check_spec;

/* The stress test comes last, since it fits itself to the time that is left. */
static const check_spec checks[] = {
    {"kernels", "each bundled kernel against the CPU's reference", check_kernels, ANY},
    {"capture", "calls in a graph, or in a reused command buffer", check_capture, ANY},
    {"streams", "trials left on a stream that is then captured or destroyed", check_streams,
     STREAMS},
    {"clocks", "work against event time and wall time", check_clocks, EVENTS},
    {"short", "races of kernels that take microseconds", check_short, EVENTS},
    {"flush", "a flush against a memset larger than any cache", check_flush, STREAMS},
    {"space", "a search whose points each load a kernel", check_space, ANY},
    {"overhead", "the host's time for a locked-in launch and a bare one", check_overhead, ANY},
    {"program", "a whole run with varying shapes, against an oracle", check_program, ANY},
    {"stress", "wrong picks, with workers sharing the device", NULL, ANY},
};

typedef struct {
    void (*run)(void);
    const char *address;
} check_job;

static void open_and_check(void *data)
{
    const check_job *job = data;
    bench_open(job->address);
    job->run();
    worker_step("closing %s", job->address);
    bench_close();
}

/* Of a list: failed if any is, else passed if any is. */
static check_result result_of(const json_t *list)
{
    check_result result = RESULT_SKIPPED;
    FOR_ITEMS (each, list)
        for (check_result worse = result; worse <= RESULT_FAILED; worse++)
            result = same(text_in(each, "result"), result_names[worse]) ? worse : result;
    return result;
}

static json_t *run_check(const check_spec *check, const probed_device *device, uint64_t deadline_ns)
{
    if (!wants_json)
        say("  %s: %s", check->name, check->title);
    uint64_t start_ns = monotonic_ns();
    json_t *stress = NULL;
    bench.findings = json_array();
    if (check->needs == STREAMS && same(device->arch, "vulkan")) {
        add_finding(RESULT_SKIPPED, check->name, NULL, "it is for CUDA and HIP");
    } else if (check->needs == EVENTS && device->event_resolution_ns <= 0) {
        add_finding(RESULT_SKIPPED, "events", NULL, "this device has none");
    } else if (check->run) {
        /* A hang leaves two thirds of the time to the later checks. */
        job_end end =
            run_isolated(open_and_check, &(check_job){check->run, device->address},
                         sizeof(check_job), share_of_time(deadline_ns, 3), bench.findings);
        if (end.status != EXIT_HOLDS)
            add_finding(RESULT_FAILED, "cut short", FIGURES({"status", end.code}), "%s",
                        end.failure);
    } else {
        stress = check_stress(device, runs, deadline_ns);
    }
    FOR_ITEMS (each, bench.findings)
        if (!wants_json)
            print_line(same(text_in(each, "result"), "failed") ? COLOUR_BAD : COLOUR_NONE,
                       "    %-7s  %-24s  %s", text_in(each, "result"), text_in(each, "subject"),
                       text_in(each, "message"));
    return json_pack("{ss ss sI so so*}", "check", check->name, "result",
                     result_names[result_of(bench.findings)], "elapsed_ns",
                     (json_int_t)(monotonic_ns() - start_ns), "findings", bench.findings, "stress",
                     stress);
}

static json_t *check_device(const probed_device *device, uint64_t deadline_ns)
{
    bool is_open = device->status == EXIT_HOLDS;
    check_result result = device->status == EXIT_ABSENT ? RESULT_SKIPPED : RESULT_FAILED;
    const char *note = device->is_software ? " (software, so its times are not a GPU's)"
                       : device->is_exclusive
                           ? " (in exclusive-process mode, so the stress test has one worker)"
                           : "";
    if (!wants_json && is_open)
        print_line(COLOUR_BOLD, "%s: %s%s", device->address, device->identity, note);
    else if (!wants_json)
        print_line(result ? COLOUR_BAD : COLOUR_NONE, "%s: %s: %s", device->address,
                   result_names[result], device->reason);
    json_t *reports = json_array();
    for (size_t i = 0; is_open && i < LENGTH_OF(checks) && !interruption(); i++)
        if (!only || same(only, checks[i].name))
            json_array_append_new(reports, run_check(&checks[i], device, deadline_ns));
    result = is_open && !interruption() ? result_of(reports) : result;
    return json_pack("{ss ss so so}", "arch", device->arch, "result", result_names[result],
                     "device", probed_device_json(device), "checks", reports);
}

static exit_status run_gpu_check(char **operands)
{
    (void)operands;
    prepare_output("--output", output);
    uint64_t start_ns = monotonic_ns();
    probed_device devices[ARCH_COUNT];
    size_t count = probe_archs(arch, KPICK_ARCH_VULKAN, devices), present = 0;
    for (size_t i = 0; i < count; i++)
        present += devices[i].status == EXIT_HOLDS;
    word_list summary = {0};
    json_t *reports = json_array();
    for (size_t i = 0; i < count && !interruption(); i++) {
        uint64_t length_ns =
            devices[i].status ? 0 : share_of_time(start_ns + TIME_LIMIT_NS, present--);
        json_t *report = check_device(&devices[i], monotonic_ns() + length_ns);
        word_list_add(&summary, TEXT("%s %s", devices[i].arch, text_in(report, "result")));
        json_array_append_new(reports, report);
    }
    check_result overall = interruption() ? RESULT_FAILED : result_of(reports);
    uint64_t elapsed_ns = monotonic_ns() - start_ns;
    struct utsname system = {0};
    uname(&system);
    json_t *result =
        json_pack("{si ss ss sb sI s{so so} so}", "kpick_gpu_check", 1, "version", kpick_version(),
                  "result", result_names[overall], "interrupted", interruption() != 0, "elapsed_ns",
                  (json_int_t)elapsed_ns, "host", "cpu", json_from_text(CPU_IDENTITY), "kernel",
                  json_from_text(system.release), "archs", reports);
    FILE *file = fopen(output, "we");
    if (file)
        write_json(file, json_incref(result));
    bool is_saved = close_output(file, TEXT("--output \"%s\"", output));
    if (wants_json)
        print_json(json_incref(result));
    json_decref(result);
    if (!wants_json) {
        putchar('\n');
        print_line((colour[]){COLOUR_NONE, COLOUR_GOOD, COLOUR_BAD}[overall], "%s after %s: %s",
                   result_names[overall], TIME(elapsed_ns), summary.text);
        if (is_saved)
            say("result file: %s", output);
    }
    return overall == RESULT_FAILED   ? EXIT_FAILED
           : !is_saved                ? EXIT_USAGE
           : overall == RESULT_PASSED ? EXIT_HOLDS
                                      : EXIT_ABSENT;
}

const command gpu_check_command = {
    .name = "gpu-check",
    .summary = "check kpick on this machine's GPUs, in under 5 minutes",
    .description =
        "For each GPU arch that is present, checks the bundled kernels, graph capture,\n"
        "two streams, events against wall time, races of short kernels, the flush, a search,\n"
        "the cost of a locked-in launch, a whole run from cold, and the stress test.\n"
        "Exits 0 if all passed, 1 if any failed, and 77 if no GPU arch is present.\n",
    .examples = "  kpick gpu-check\n"
                "  kpick gpu-check --arch cuda:1 --only clocks --output clocks.json\n",
    .details =
        "Each check runs in a process of its own, and fails if:\n"
        "\n"
        "  kernels   a float in or around an output differs from the CPU's by over 1e-4\n"
        "  capture   a captured call becomes a trial, or a replay does not do the work once\n"
        "  streams   trials left on another stream break its capture, or the race\n"
        "  clocks    events exceed the wall time by 5%, or do not grow with the work\n"
        "  short     a pick is wrong or not final, or a rested GPU is tuned 10% slower\n"
        "  flush     saxpy is 15% faster after a flush than after a memset of 1 GiB\n"
        "  space     a search of 40 points in 64 misses the best\n"
        "  overhead  a locked-in launch costs over 1.25 times a bare one plus 0.5 us\n"
        "  program   400 shapes from cold take over 1.25 times their best bare launches\n"
        "  stress    a pick is wrong, a worker fails, or time runs out before 20 runs\n"
        "\n"
        "The result file nests archs, checks and findings. Each has a result: passed, failed or\n"
        "skipped. KPICK_LOG=debug shows each trial.\n",
    .options = options,
    .run = run_gpu_check,
};
