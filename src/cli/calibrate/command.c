/* kpick calibrate */
#include <errno.h>
#include <string.h>

#include "cache/calibration_file.h"
#include "cli/base/isolated.h"
#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/base/table.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/gpu/spinner.h"
#include "cli/workshop/workshop.h"
#include "dispatch/calibration_list.h"
#include "support/monotonic.h"
#include "support/text.h"

typedef struct {
    workshop_request request;
    bool json;
    bool again;
    bool must_store;

    exit_status opened;
    bool is_lost; /* it could not be stored */
    kpick_calibration found;
    uint64_t elapsed_ns;
    bool is_gpu;
    char identity[KPICK_MAX_NAME + 1];
} calibration_job;

#define FIELD(name) .offset = offsetof(calibration_job, name)

static const option_spec options[] = {
    {"--arch", "ARCH", WORKSHOP_ARCH_HELP, FIELD(request.arch), read_text,
     .choices = WORKSHOP_ARCH_CHOICES},
    {"--cache", "FILE", "store it in FILE.calibration (default: the cache of kpick tune)",
     FIELD(request.cache), read_text, 0, 0},
    {"--again", NULL, "measure even if a calibration is stored", FIELD(again)},
    {"--json", NULL, "print the figures as JSON", FIELD(json)},
    {0},
};

static kpick_status list_no_ops(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    (void)context;
    (void)device;
    (void)suite;
    return KPICK_OK;
}

static int spin(uint64_t units, void *stream, void *kernel)
{
    spin_work work = spin_in_launches(kernel, (double)units);
    return spin_launch(&work, stream);
}

static kpick_status calibrate(calibration_job *job, const workshop *shop)
{
    kpick_calibrate_options how = {sizeof how, shop->device,
                                   .flags = job->again ? KPICK_CALIBRATE_AGAIN : 0};
    job->is_gpu = device_is_gpu(shop->device);
    snprintf(job->identity, sizeof job->identity, "%s", calibration_identity(shop->device));
    spinner kernel = {0};
    kpick_status status = KPICK_OK;
    if (job->is_gpu && (job->again || !calibration_find(shop->context, shop->device))) {
        isolated_step("loading a kernel");
        status = spinner_open(&kernel, shop->device, 0);
        how.work = status == KPICK_OK ? spin : NULL;
        how.user = &kernel;
    }
    if (status == KPICK_ERROR_ABSENT)
        complain("%s; flushes stand in for a kernel", kpick_last_error());
    else if (status != KPICK_OK)
        return status;

    isolated_step("calibrating");
    uint64_t start_ns = monotonic_ns();
    status = kpick_calibrate(shop->context, &how, &job->found);
    job->elapsed_ns = monotonic_ns() - start_ns;
    if (status == KPICK_OK)
        spinner_close(&kernel);
    return status;
}

static kpick_status open_and_calibrate(void *data)
{
    /* Static, since what a spoilt device holds is kept until the process ends. */
    static workshop shop;
    static worker_state state;
    calibration_job *job = data;
    job->opened = workshop_open(&job->request, list_no_ops, &state, &shop);
    if (job->opened == EXIT_HOLDS && job->must_store && !cache_file_path(shop.context->cache)) {
        error_record("--cache: %.900s is no kpick cache", job->request.cache);
        job->opened = EXIT_USAGE;
    }
    kpick_status status = job->opened == EXIT_HOLDS ? calibrate(job, &shop) : KPICK_ERROR_INVALID;
    if (status == KPICK_OK)
        workshop_close(&shop);
    job->is_lost = state.lost_output;
    return status;
}

static void add_time(text_table *table, const char *label, double time_ns)
{
    table_add(table, "%s", label);
    table_add(table, "%s", duration_text(time_ns).text);
}

static void print_calibration(const calibration_job *job)
{
    const kpick_calibration *found = &job->found;
    print_line(COLOUR_BOLD, "%s", job->identity);
    text_table table = {.alignment = "lr"};
    table_add(&table, "figure");
    table_add(&table, "value");
    add_time(&table, "clock resolution", found->resolution_ns);
    add_time(&table, "clock cost", found->clock_cost_ns);
    add_time(&table, "jitter", found->jitter_ns);
    add_time(&table, job->is_gpu ? "empty launch" : "empty call", found->launch_ns);
    if (job->is_gpu)
        add_time(&table, "empty launch and wait", found->wall_launch_ns);
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++) {
        if (found->noise_at_ns[i] > 0) {
            table_add(&table, "noise at %s", duration_text(found->noise_at_ns[i]).text);
            table_add(&table, "%.2f%%", 100 * found->noise[i]);
        }
    }
    table_add(&table, "stall evidence");
    table_add(&table, "%s", stall_evidence_name(found->stall_evidence));
    add_time(&table, "shortest run to rank", found->floor_ns);
    add_time(&table, "the same in batches", found->batched_floor_ns);
    table_finish(&table);
    if (found->cached)
        print_line(COLOUR_NONE, "From %s.calibration; --again measures anew.", job->request.cache);
    else
        print_line(COLOUR_NONE, "Measured in %s.", duration_text((double)job->elapsed_ns).text);
}

static void print_as_json(const calibration_job *job)
{
    json_t *figures = calibration_json(job->identity, &job->found);
    json_object_set_new(figures, "cached", json_boolean(job->found.cached));
    json_object_set_new(figures, "elapsed_ns", json_integer((json_int_t)job->elapsed_ns));
    print_json(figures);
}

static exit_status run_calibrate(char **arguments)
{
    calibration_job job = {.request.arch = "cpu", .found.struct_size = sizeof job.found};
    if (!command_read_options(&calibrate_command, arguments, &job))
        return EXIT_USAGE;
    const char *named = job.request.cache;
    char path[PATH_MAX + sizeof ".calibration"];
    snprintf(path, sizeof path, "%s.calibration", named ? named : "");
    job.must_store = named && strcmp(named, "/dev/null") != 0;
    int obstacle = job.must_store ? obstacle_to_writing(path) : 0;
    /* The library makes missing folders. */
    if (obstacle && obstacle != ENOENT) {
        complain("--cache: cannot write %s: %s", path, strerror(obstacle));
        return EXIT_USAGE;
    }
    job.request.cache = named ? named : kpick_default_cache_path();
    if (!job.request.cache)
        complain("there is no HOME, so nothing will be stored; name a file with --cache");

    if (run_isolated(open_and_calibrate, &job, sizeof job, 120 * SECOND_NS) != KPICK_OK) {
        complain("%s", kpick_last_error());
        return job.opened == EXIT_HOLDS ? EXIT_FAILED : job.opened;
    }
    if (job.json)
        print_as_json(&job);
    else
        print_calibration(&job);
    return job.is_lost ? EXIT_USAGE : EXIT_HOLDS;
}

const command calibrate_command = {
    .name = "calibrate",
    .summary = "measure what a device's clock can show, and the shortest run to rank",
    .description =
        "Measures a device's clock, an empty launch, and the noise at several durations, in under\n"
        "a second. The figures are stored beside the cache. Programs that use that cache then "
        "size\n"
        "their batches and margins by them.\n",
    .examples = "  kpick calibrate\n"
                "  kpick calibrate --arch vulkan --again --json\n",
    .options = options,
    .run = run_calibrate,
};
