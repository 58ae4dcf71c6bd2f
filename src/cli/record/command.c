/* kpick record */
#include "cli/base/workshop.h"
#include "cli/load/load.h"
#include "cli/record/recorder.h"

static uint64_t duration_ns = 5 * SECOND_NS;
static const char *output = "kpick-trace.csv";
static load_mix load;

static const option_spec options[] = {
    {"--duration", "TIME", "how long to record (default 5s)", &duration_ns, read_duration,
     10 * MILLISECOND_NS, .most = 600 * SECOND_NS},
    {"--output", "FILE", "the CSV file to write (default kpick-trace.csv)", &output,
     .read = read_text},
    LOAD_OPTION(&load),
    JSON_OPTION,
    {0},
};

static void print_summary(const trace *recorded)
{
    double wall_ns = 0, longest_stall_ns = 0;
    for (const trace_row *row = recorded->rows; row < recorded->rows + recorded->count; row++) {
        wall_ns += row->wall_ns;
        longest_stall_ns = fmax(longest_stall_ns, row->wall_ns - row->work_ns);
    }
    double share = recorded->work_before_ns[recorded->count] / wall_ns;
    if (wants_json) {
        print_json(json_pack("{si so ss so sI sI sf sI}", "kpick_record", 1, "output",
                             json_from_text(output), "device", CPU_IDENTITY, "load",
                             load_json(&load), "rows", (json_int_t)recorded->count, "duration_ns",
                             (json_int_t)wall_ns, "share_of_full_speed", share, "longest_stall_ns",
                             (json_int_t)longest_stall_ns));
        return;
    }
    print_line(COLOUR_BOLD, "%s: %zu rows over %s on %s", output, recorded->count, TIME(wall_ns),
               CPU_IDENTITY);
    say("  extra load           %s", load_text(&load).text);
    say("  share of full speed  %.1f%%", 100 * share);
    say("  longest stall        %s", TIME(longest_stall_ns));
}

static exit_status run_record(char **operands)
{
    (void)operands;
    prepare_output("--output", output);
    /* A progress bar would disturb the recording. */
    fprintf(stderr, "recording for %s\n", TIME(duration_ns));
    interruption_defer();
    load_start(&load, duration_ns + 10 * SECOND_NS);
    static trace recorded;
    record_trace(duration_ns, &recorded);
    const char *trouble = interruption() ? "interrupted; nothing was written" : load_renew(0);
    if (trouble)
        give_up(EXIT_FAILED, "%s", trouble);
    load_stop();
    if (trace_save(output, &recorded) != KPICK_OK)
        refuse("%s", kpick_last_error());
    print_summary(&recorded);
    return EXIT_HOLDS;
}

const command record_command = {
    .name = "record",
    .summary = "write a trace of the contention on this machine",
    .description = "Runs a fixed loop and writes down how fast it got done, stall by stall.\n"
                   "kpick stress --trace replays the file, the same way every time.\n",
    .examples = "  kpick record --duration 10s --output during-build.csv\n"
                "  kpick record --load busy:4,memory --output crowded.csv\n",
    .details = "The share of full speed is all the work done over all the time that passed.\n",
    .options = options,
    .run = run_record,
};
