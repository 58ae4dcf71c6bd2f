#include "cli/gpu_check/schedule.h"

#include <string.h>

#include "cli/base/children.h"
#include "cli/base/context.h"
#include "cli/base/isolated.h"
#include "cli/base/output.h"
#include "support/error.h"
#include "support/monotonic.h"

typedef struct {
    const char *name;
    const char *title;
    device_check *run;  /* NULL: the stress test */
    bool needs_streams; /* CUDA's or HIP's */
} check_spec;

/* The stress test comes last, since it fits itself to the time that is left. */
static const check_spec checks[] = {
    {"kernels", "each bundled kernel against the CPU's reference", check_kernels, false},
    {"capture", "calls in a graph, or in a reused command buffer", check_capture, false},
    {"streams", "trials left on a stream that is then captured or destroyed", check_streams, true},
    {"clocks", "work against event time and wall time", check_clocks, false},
    {"short", "races of kernels that take microseconds", check_short, false},
    {"flush", "a flush against a memset larger than any cache", check_flush, true},
    {"space", "a search whose points each load a kernel", check_space, false},
    {"overhead", "the host's time for a locked-in launch and a bare one", check_overhead, false},
    {"program", "a whole run with varying shapes, against an oracle", check_program, false},
    {"stress", "wrong picks, with workers sharing the device", NULL, false},
};
enum { CHECK_COUNT = sizeof checks / sizeof *checks };

kpick_status read_check_name(const option_spec *option, const char *text, void *field)
{
    word_list known = {0};
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        if (strcmp(text, checks[i].name) == 0)
            return read_text(option, text, field);
        word_list_add(&known, checks[i].name);
    }
    return error_set(KPICK_ERROR_INVALID, "choose from %s", known.text);
}

typedef struct {
    const check_spec *check;
    const char *address;
    finding_list findings;
} check_job;

static kpick_status open_and_check(void *data)
{
    check_job *job = data;
    const kpick_context_options options = sealed_context_options();
    kpick_device *device = NULL;
    kpick_context *context = NULL;
    isolated_step("opening %s", job->address);
    kpick_status status = kpick_device_open(job->address, &device);
    status = status ? status : kpick_context_create(&options, &context);
    status = status ? status : job->check->run(device, context, &job->findings);
    /* After a failure, closing could only hide the cause; the process ends anyway. */
    if (status != KPICK_OK)
        return status;
    isolated_step("closing %s", job->address);
    kpick_context_destroy(context);
    kpick_device_close(device);
    return KPICK_OK;
}

static check_result run_check(const gpu_check_settings *settings, const check_spec *check,
                              const probed_device *device, uint64_t deadline_ns, json_t **reports)
{
    if (!settings->json)
        print_line(COLOUR_NONE, "  %s: %s", check->name, check->title);
    uint64_t start_ns = monotonic_ns();
    check_job job = {.check = check, .address = device->address};
    json_t *stress_reports = NULL;
    if (check->needs_streams && strcmp(device->arch, "vulkan") == 0) {
        finding_add(&job.findings, RESULT_SKIPPED, check->name, "it is for CUDA and HIP");
    } else if (check->run) {
        /* A hang leaves two thirds of the time to the later checks. */
        kpick_status status =
            run_isolated(open_and_check, &job, sizeof job, share_of_time(deadline_ns, 3));
        if (status != KPICK_OK)
            finding_add_error(&job.findings, "cut short", status);
    } else {
        stress_reports = json_array();
        check_stress(device, settings->runs, deadline_ns, &job.findings, &stress_reports);
    }

    check_result result = findings_result(&job.findings);
    if (!settings->json)
        findings_print(&job.findings);
    json_list_add(reports, json_pack("{s:s, s:s, s:I, s:o, s:o*}", "check", check->name, "result",
                                     result_name(result), "elapsed_ns",
                                     (json_int_t)(monotonic_ns() - start_ns), "findings",
                                     findings_json(&job.findings), "stress", stress_reports));
    return result;
}

check_result run_checks(const gpu_check_settings *settings, const probed_device *device,
                        uint64_t deadline_ns, json_t **reports)
{
    check_result result = RESULT_SKIPPED;
    for (const check_spec *check = checks; check < checks + CHECK_COUNT && !interruption(); check++)
        if (!settings->only || strcmp(settings->only, check->name) == 0)
            result =
                result_of_both(result, run_check(settings, check, device, deadline_ns, reports));
    return interruption() ? RESULT_FAILED : result;
}
