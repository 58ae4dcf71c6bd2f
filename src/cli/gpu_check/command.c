/* kpick gpu-check */
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>

#include "cli/base/children.h"
#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/commands.h"
#include "cli/gpu_check/schedule.h"
#include "device/cpu_identity.h"
#include "support/monotonic.h"
#include "support/text.h"

/* Five minutes, less a margin for ending processes. */
static const uint64_t TIME_LIMIT_NS = 280 * SECOND_NS;

#define FIELD(name) .offset = offsetof(gpu_check_settings, name)

static const option_spec options[] = {
    {"--arch", "ARCH", "all present (default), vulkan, cuda, hip, cuda:1 or auto", FIELD(arch),
     read_arch, KPICK_ARCH_VULKAN, .choices = "vulkan cuda hip all auto"},
    {"--only", "CHECK", "one check, such as kernels, short or stress", FIELD(only), read_check_name,
     .choices = "kernels capture streams clocks short flush space overhead program stress"},
    {"--runs", "N", "of each stress setting, as far as time allows (default 1000)", FIELD(runs),
     read_count, 1, 1000000},
    {"--output", "FILE", "the result file (default gpu-check.json)", FIELD(output), read_text},
    {"--json", NULL, "print the result file in place of the summary", FIELD(json)},
    {0},
};

static void print_heading(const probed_device *device)
{
    if (device->status == KPICK_OK)
        print_line(COLOUR_BOLD, "%s: %s%s", device->address, device->identity,
                   device->is_software ? " (software, so its times are not a GPU's)"
                   : device->is_exclusive
                       ? " (in exclusive-process mode, so the stress test has one worker)"
                       : "");
    else if (device->status == KPICK_ERROR_ABSENT)
        print_line(COLOUR_NONE, "%s: skipped: %s", device->address, device->reason);
    else
        print_line(COLOUR_BAD, "%s: failed: %s", device->address, device->reason);
}

static check_result check_arch(const gpu_check_settings *settings, const probed_device *device,
                               uint64_t deadline_ns, json_t **reports)
{
    if (!settings->json)
        print_heading(device);
    json_t *checks = json_array();
    check_result result = device->status == KPICK_OK
                              ? run_checks(settings, device, deadline_ns, &checks)
                          : device->status == KPICK_ERROR_ABSENT ? RESULT_SKIPPED
                                                                 : RESULT_FAILED;
    json_list_add(reports, json_pack("{s:s, s:s, s:o, s:o}", "arch", device->arch, "result",
                                     result_name(result), "device", probed_device_json(device),
                                     "checks", checks));
    return result;
}

static check_result check_archs(const gpu_check_settings *settings, uint64_t deadline_ns,
                                word_list *summary, json_t **reports)
{
    probed_device devices[ARCH_COUNT];
    size_t count = probe_archs(settings->arch, KPICK_ARCH_VULKAN, devices), present = 0;
    for (size_t i = 0; i < count; i++)
        present += devices[i].status == KPICK_OK;

    check_result overall = RESULT_SKIPPED;
    for (size_t i = 0; i < count && !interruption(); i++) {
        uint64_t length_ns =
            devices[i].status == KPICK_OK ? share_of_time(deadline_ns, present--) : 0;
        check_result result =
            check_arch(settings, &devices[i], monotonic_ns() + length_ns, reports);
        overall = result_of_both(overall, result);
        char entry[32];
        snprintf(entry, sizeof entry, "%s %s", devices[i].arch, result_name(result));
        word_list_add(summary, entry);
    }
    return interruption() ? RESULT_FAILED : overall;
}

static json_t *host_json(void)
{
    struct utsname system = {0};
    uname(&system);
    return json_pack("{s:o, s:o}", "cpu", json_from_text(cpu_identity()), "kernel",
                     json_from_text(system.release));
}

static bool save_result(const char *path, json_t *result)
{
    FILE *file = fopen(path, "we");
    int error = file && write_json(file, json_incref(result)) ? 0 : errno;
    if (file && fclose(file) != 0 && !error)
        error = errno;
    if (error)
        complain("--output \"%s\": %s", path, strerror(error));
    return !error;
}

static exit_status run_gpu_check(char **arguments)
{
    gpu_check_settings settings = {.arch = "all", .runs = 1000, .output = "gpu-check.json"};
    if (!command_read_options(&gpu_check_command, arguments, &settings))
        return EXIT_USAGE;
    if (prepare_output("--output", settings.output) != KPICK_OK) {
        complain("%s", kpick_last_error());
        return EXIT_USAGE;
    }

    uint64_t start_ns = monotonic_ns();
    word_list summary = {0};
    json_t *reports = json_array();
    check_result overall = check_archs(&settings, start_ns + TIME_LIMIT_NS, &summary, &reports);
    uint64_t elapsed_ns = monotonic_ns() - start_ns;
    json_t *result = json_pack("{s:i, s:s, s:s, s:b, s:I, s:o, s:o}", "kpick_gpu_check", 1,
                               "version", kpick_version(), "result", result_name(overall),
                               "interrupted", interruption() != 0, "elapsed_ns",
                               (json_int_t)elapsed_ns, "host", host_json(), "archs", reports);
    bool saved = save_result(settings.output, result);
    if (settings.json) {
        print_json(json_incref(result));
    } else {
        static const colour colours[] = {
            [RESULT_PASSED] = COLOUR_GOOD, [RESULT_FAILED] = COLOUR_BAD};
        putchar('\n');
        print_line(colours[overall], "%s after %s: %s", result_name(overall),
                   duration_text((double)elapsed_ns).text, summary.text);
        if (saved)
            print_line(COLOUR_NONE, "result file: %s", settings.output);
    }
    json_decref(result);
    return overall == RESULT_FAILED   ? EXIT_FAILED
           : !saved                   ? EXIT_USAGE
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
    .options = options,
    .run = run_gpu_check,
};
