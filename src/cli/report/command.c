/* kpick report */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/paths.h"
#include "cli/base/values.h"
#include "cli/commands.h"
#include "cli/report/chrome_trace.h"
#include "cli/report/page.h"
#include "support/error.h"

typedef struct {
    const char *output;
    const char *trace;
    report_filter filter;
    bool json;
} report_settings;

/* A file that is made in memory first, so that a refusal leaves an earlier one as it was. */
typedef struct {
    const char *option;
    const char *path; /* NULL: not asked for */
    kpick_status (*write)(FILE *stream, const selection *from);
    char *bytes;
    size_t size;
} product;

#define FIELD(name) .offset = offsetof(report_settings, name)

static const option_spec options[] = {
    {"--output", "FILE", "the page to write (default kpick-report.html; none with --trace)",
     FIELD(output), read_text},
    {"--trace", "FILE", "write the races as a Chrome trace, which Perfetto opens", FIELD(trace),
     read_text},
    {"--op", "NAME", "only the decisions of this op", FIELD(filter.op), read_text},
    {"--shape", "M,N,...", "only those of this shape", FIELD(filter.shape), read_shape},
    {"--label", "TEXT", "only those with this label, which names a stress test's run",
     FIELD(filter.label), read_text},
    {"--json", NULL, "say what was written as JSON", FIELD(json)},
    {0},
};

static kpick_status refuse(const product *file, const char *cause)
{
    return error_set(KPICK_ERROR_INVALID, "%s \"%.600s\": %s", file->option, file->path, cause);
}

static kpick_status check_destination(const product *file)
{
    return file->path ? prepare_output(file->option, file->path) : KPICK_OK;
}

static kpick_status make(product *file, const selection *from)
{
    if (!file->path)
        return KPICK_OK;
    FILE *stream = open_memstream(&file->bytes, &file->size);
    if (!stream)
        return error_no_memory("writing the report");
    kpick_status status = file->write(stream, from);
    bool whole = !ferror(stream);
    whole &= fclose(stream) == 0 && file->bytes;
    return status || whole ? status : error_no_memory("writing the report");
}

static kpick_status save(const product *file)
{
    if (!file->path)
        return KPICK_OK;
    FILE *stream = fopen(file->path, "we");
    int error = stream && fwrite(file->bytes, 1, file->size, stream) == file->size ? 0 : errno;
    if (stream && fclose(stream) != 0 && !error)
        error = errno;
    return error ? refuse(file, strerror(error)) : KPICK_OK;
}

static void print_summary(const report_settings *settings, const selection *from)
{
    size_t races = count_races(from), warned = 0;
    for (size_t i = 0; i < from->count; i++)
        warned += from->chosen[i].decision->warning_count > 0;
    if (settings->json) {
        print_json(json_pack("{si so so sI sI sI}", "kpick_report", 1, "output",
                             json_from_text(settings->output), "trace",
                             json_from_text(settings->trace), "decisions", (json_int_t)from->count,
                             "races", (json_int_t)races, "with_warnings", (json_int_t)warned));
        return;
    }
    if (settings->output)
        print_line(COLOUR_NONE, "%s: %zu decision%s, %zu with warnings", settings->output,
                   from->count, from->count == 1 ? "" : "s", warned);
    if (settings->trace)
        print_line(COLOUR_NONE, "%s: %zu race%s, to open in Perfetto", settings->trace, races,
                   races == 1 ? "" : "s");
}

static kpick_status report(const report_settings *settings, char *const *inputs)
{
    product page = {"--output", settings->output, .write = page_write};
    product trace = {"--trace", settings->trace, .write = chrome_trace_write};
    selection from = {0};
    kpick_status status = check_destination(&page);
    status = status ? status : check_destination(&trace);
    for (char *const *input = inputs; *input && status == KPICK_OK; input++)
        status = claim_input("the evidence", *input);
    status = status ? status : selection_open(inputs, &settings->filter, &from);
    status = status ? status : make(&trace, &from);
    status = status ? status : make(&page, &from);
    status = status ? status : save(&page);
    status = status ? status : save(&trace);
    if (status == KPICK_OK)
        print_summary(settings, &from);
    selection_close(&from);
    free(page.bytes);
    free(trace.bytes);
    return status;
}

static exit_status run_report(char **arguments)
{
    report_settings settings = {0};
    if (!command_read_options(&report_command, arguments, &settings))
        return EXIT_USAGE;
    if (!*arguments) {
        complain("name an evidence file, as in: kpick report evidence.json %s",
                 settings.trace ? "--trace race.json" : "--output page.html");
        return EXIT_USAGE;
    }
    if (!settings.output && !settings.trace)
        settings.output = "kpick-report.html";
    if (report(&settings, arguments) == KPICK_OK)
        return EXIT_HOLDS;
    complain("%s", kpick_last_error());
    return EXIT_USAGE;
}

const command report_command = {
    .name = "report",
    .operands = "FILE...",
    .summary = "show evidence as one HTML page, or a race as a trace for Perfetto",
    .description =
        "Reads the files that kpick tune and kpick stress write with --evidence. The page maps\n"
        "the winners and predictions over each op's shapes, and says where the crossovers are. It\n"
        "needs no network, and holds up to 100000 decisions and 256 MiB; a trace, 100 races.\n",
    .examples = "  kpick report evidence.json --output page.html\n"
                "  kpick report evidence.json --trace race.json --op sgemm --shape 64,3072,768\n",
    .options = options,
    .run = run_report,
};
