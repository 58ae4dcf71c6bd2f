/* kpick calibrate */
#include <kpick/measure.h>

#include "cli/gpu/spinner.h"

static workshop_request request = {.arch = "cpu"};
static bool again;

typedef struct {
    kpick_calibration found;
    uint64_t elapsed_ns;
    bool is_gpu;
    char identity[KPICK_MAX_NAME + 1];
} calibration;

static const option_spec options[] = {
    ARCH_OPTION(&request.arch),
    {"--cache", "FILE", "store it in FILE.calibration (default: the cache of kpick tune)",
     &request.cache, .read = read_text},
    {"--again", NULL, "measure even if a calibration is stored", .field = &again},
    JSON_OPTION,
    {0},
};

static int spin(uint64_t units, void *stream, void *user)
{
    (void)user;
    spin_work work = spin_in_launches((double)units);
    return spin_launch(&work, stream);
}

static void calibrate(void *data)
{
    calibration *out = data;
    workshop shop = workshop_open(&request, NULL);
    const kpick_device_info *info = kpick_device_describe(shop.device);
    out->is_gpu = info->arch != KPICK_ARCH_CPU;
    COPY(out->identity, info->identity);
    worker_step("loading a kernel");
    kpick_status status = out->is_gpu ? spinner_open(shop.device, 0) : KPICK_OK;
    if (status == KPICK_ERROR_ABSENT)
        complain("%s; flushes stand in for a kernel", kpick_last_error());
    else
        must(status);
    const kpick_calibrate_options how = {sizeof how, shop.device,
                                         out->is_gpu && !status ? spin : NULL,
                                         .flags = again ? KPICK_CALIBRATE_AGAIN : 0};
    worker_step("calibrating");
    uint64_t start_ns = monotonic_ns();
    must(kpick_calibrate(shop.context, &how, &out->found));
    out->elapsed_ns = monotonic_ns() - start_ns;
    spinner_close();
    workshop_close(&shop);
}

static const char *const evidence_names[] = {"absent", "works", "untested"};

static void print_as_text(const calibration *made)
{
    const kpick_calibration *found = &made->found;
    print_line(COLOUR_BOLD, "%s", made->identity);
    text_table table = {.alignment = "lr"};
    ROW(table, "figure", "value");
    ROW(table, "clock resolution", TIME(found->resolution_ns));
    ROW(table, "clock cost", TIME(found->clock_cost_ns));
    ROW(table, "jitter", TIME(found->jitter_ns));
    ROW(table, made->is_gpu ? "empty launch" : "empty call", TIME(found->launch_ns));
    if (made->is_gpu)
        ROW(table, "empty launch and wait", TIME(found->wall_launch_ns));
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++)
        if (found->noise_at_ns[i] > 0)
            ROW(table, TEXT("noise at %s", TIME(found->noise_at_ns[i])),
                TEXT("%.2f%%", 100 * found->noise[i]));
    ROW(table, "stall evidence", evidence_names[found->stall_evidence]);
    ROW(table, "shortest run to rank", TIME(found->floor_ns));
    ROW(table, "the same in batches", TIME(found->batched_floor_ns));
    table_finish(&table);
    if (found->cached)
        say("From %s.calibration; --again measures anew.", request.cache);
    else
        say("Measured in %s.", TIME(made->elapsed_ns));
}

static void print_as_json(const calibration *made)
{
    const kpick_calibration *found = &made->found;
    json_t *noise = json_array();
    for (size_t i = 0; i < KPICK_NOISE_POINTS; i++)
        json_array_append_new(
            noise, json_pack("{sf sf}", "at_ns", found->noise_at_ns[i], "spread", found->noise[i]));
#define NAMED(field) #field, found->field
    print_json(
        json_pack("{si ss ss so sf sf sf sf sf sf sf sb sI}", "kpick_calibration", 1, "device",
                  made->identity, "stall_evidence", evidence_names[found->stall_evidence], "noise",
                  noise, NAMED(resolution_ns), NAMED(clock_cost_ns), NAMED(jitter_ns),
                  NAMED(launch_ns), NAMED(wall_launch_ns), NAMED(floor_ns), NAMED(batched_floor_ns),
                  NAMED(cached), "elapsed_ns", (json_int_t)made->elapsed_ns));
}

static exit_status run_calibrate(char **operands)
{
    (void)operands;
    if (request.cache && !same(request.cache, "/dev/null")) {
        check_writable("--cache", TEXT("%s.calibration", request.cache), true);
        if (kpick_cache_edit(
                request.cache,
                &(kpick_cache_changes){sizeof(kpick_cache_changes), .flags = KPICK_CACHE_DRY_RUN},
                NULL) != KPICK_OK)
            refuse("--cache: %.900s is no kpick cache", request.cache);
    }
    request.cache = request.cache ? request.cache : kpick_default_cache_path();
    if (!request.cache)
        complain("there is no HOME, so nothing will be stored; name a file with --cache");
    calibration made = {.found.struct_size = sizeof made.found};
    job_end end = run_isolated(calibrate, &made, sizeof made, 120 * SECOND_NS, NULL);
    if (end.status != EXIT_HOLDS)
        give_up(end.status, "%s", end.failure);
    wants_json ? print_as_json(&made) : print_as_text(&made);
    return end.lost_output ? EXIT_USAGE : EXIT_HOLDS;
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
    .details =
        "Jitter and noise are interquartile ranges. The cost is what the clock shows for an empty\n"
        "interval. Stall evidence is \"untested\" if the counter exists but no stall came.\n",
    .options = options,
    .run = run_calibrate,
};
