/* kpick record */
#include <math.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/commands.h"
#include "cli/load/load.h"
#include "cli/record/recorder.h"
#include "device/cpu_identity.h"
#include "simulate/trace_file.h"
#include "support/text.h"

typedef struct {
    uint64_t duration_ns;
    const char *output;
    load_mix load;
    bool json;
} record_settings;

#define FIELD(name) .offset = offsetof(record_settings, name)

static const option_spec options[] = {
    {"--duration", "TIME", "how long to record (default 5s)", FIELD(duration_ns), read_duration,
     10 * MILLISECOND_NS, 600 * SECOND_NS},
    {"--output", "FILE", "the CSV file to write (default kpick-trace.csv)", FIELD(output),
     read_text},
    {"--load", "KIND[:N],...", LOAD_HELP, FIELD(load), read_load, .choices = LOAD_CHOICES},
    {"--json", NULL, "print the summary as JSON", FIELD(json)},
    {0},
};

static kpick_status record_beside_load(const record_settings *settings, trace *recorded)
{
    const uint64_t set_up_ns = 10 * SECOND_NS;
    running_load load;
    interruption_defer();
    kpick_status status = load_start(&settings->load, settings->duration_ns + set_up_ns, &load);
    status = status ? status : record_trace(settings->duration_ns, recorded);
    status = status ? status : load_renew(&load, 0);
    load_stop(&load);
    return status;
}

static void print_summary(const record_settings *settings, const trace *recorded)
{
    double wall_ns = 0, longest_stall_ns = 0;
    for (const trace_row *row = recorded->rows; row < recorded->rows + recorded->count; row++) {
        wall_ns += row->wall_ns;
        longest_stall_ns = fmax(longest_stall_ns, row->wall_ns - row->work_ns);
    }
    double share = recorded->work_before_ns[recorded->count] / wall_ns;

    if (settings->json) {
        print_json(json_pack("{s:i, s:o, s:s, s:o, s:I, s:I, s:f, s:I}", "kpick_record", 1,
                             "output", json_from_text(settings->output), "device", cpu_identity(),
                             "load", load_json(&settings->load), "rows",
                             (json_int_t)recorded->count, "duration_ns", (json_int_t)wall_ns,
                             "share_of_full_speed", share, "longest_stall_ns",
                             (json_int_t)longest_stall_ns));
        return;
    }
    print_line(COLOUR_BOLD, "%s: %zu rows over %s on %s", settings->output, recorded->count,
               duration_text(wall_ns).text, cpu_identity());
    print_line(COLOUR_NONE, "  extra load           %s", load_text(&settings->load).text);
    print_line(COLOUR_NONE, "  share of full speed  %.1f%%", 100 * share);
    print_line(COLOUR_NONE, "  longest stall        %s", duration_text(longest_stall_ns).text);
}

static exit_status run_record(char **arguments)
{
    record_settings settings = {.duration_ns = 5 * SECOND_NS, .output = "kpick-trace.csv"};
    if (!command_read_options(&record_command, arguments, &settings))
        return EXIT_USAGE;
    if (prepare_output("--output", settings.output) != KPICK_OK) {
        complain("%s", kpick_last_error());
        return EXIT_USAGE;
    }

    /* A progress bar would disturb the recording. */
    fprintf(stderr, "recording for %s\n", duration_text((double)settings.duration_ns).text);
    trace recorded = {0};
    exit_status status = record_beside_load(&settings, &recorded) ? EXIT_FAILED : EXIT_HOLDS;
    if (interruption()) {
        complain("interrupted; nothing was written");
    } else if (status != EXIT_HOLDS) {
        complain("%s", kpick_last_error());
    } else if (trace_save(settings.output, &recorded) != KPICK_OK) {
        complain("%s", kpick_last_error());
        status = EXIT_USAGE;
    } else {
        print_summary(&settings, &recorded);
    }
    trace_free(&recorded);
    return status;
}

const command record_command = {
    .name = "record",
    .summary = "write a trace of the contention on this machine",
    .description = "Runs a fixed loop and writes down how fast it got done, stall by stall.\n"
                   "kpick stress --trace replays the file, the same way every time.\n",
    .examples = "  kpick record --duration 10s --output during-build.csv\n"
                "  kpick record --load busy:4,memory --output crowded.csv\n",
    .options = options,
    .run = run_record,
};
