/* kpick report */
#include "cli/report/report.h"

/* A file that is made in memory first, so that a refusal leaves an earlier one as it was. */
typedef struct {
    const char *option;
    void (*write)(FILE *stream);
    const char *path; /* NULL: not asked for */
    char *bytes;
    size_t size;
} product;

static product page = {"--output", .write = write_page},
               trace = {"--trace", .write = write_chrome_trace};

static const option_spec options[] = {
    {"--output", "FILE", "the page to write (default kpick-report.html; none with --trace)",
     &page.path, .read = read_text},
    {"--trace", "FILE", "write the races as a Chrome trace, which Perfetto opens", &trace.path,
     .read = read_text},
    SELECTION_OPTIONS,
    {"--label", "TEXT", "only those with this label, which names a stress test's run",
     &chosen.label, .read = read_text},
    JSON_OPTION,
    {0},
};

static void make(product *file)
{
    FILE *stream = open_memstream(&file->bytes, &file->size);
    if (stream && file->path)
        file->write(stream);
    if (!stream || ferror(stream) || fclose(stream) != 0 || !file->bytes)
        refuse("there is not enough memory for the report");
}

static void save(const product *file)
{
    FILE *stream = file->path ? fopen(file->path, "we") : NULL;
    if (file->path && (!stream || fwrite(file->bytes, 1, file->size, stream) != file->size ||
                       fclose(stream) != 0))
        refuse("%s \"%.600s\": %s", file->option, file->path, strerror(errno));
}

static void print_summary(void)
{
    size_t races = count_races(), warned = 0;
    for (size_t i = 0; i < chosen.count; i++)
        warned += chosen.decisions[i]->warning_count > 0;
    if (wants_json)
        print_json(json_pack("{si so so sI sI sI}", "kpick_report", 1, "output",
                             json_from_text(page.path), "trace", json_from_text(trace.path),
                             "decisions", (json_int_t)chosen.count, "races", (json_int_t)races,
                             "with_warnings", (json_int_t)warned));
    if (!wants_json && page.path)
        say("%s: %zu decision%s, %zu with warnings", page.path, chosen.count,
            chosen.count == 1 ? "" : "s", warned);
    if (!wants_json && trace.path)
        say("%s: %zu race%s, to open in Perfetto", trace.path, races, races == 1 ? "" : "s");
}

static exit_status run_report(char **operands)
{
    if (!*operands)
        refuse("name an evidence file, as in: kpick report evidence.json %s",
               trace.path ? "--trace race.json" : "--output page.html");
    page.path = page.path || trace.path ? page.path : "kpick-report.html";
    if (page.path)
        prepare_output(page.option, page.path);
    if (trace.path)
        prepare_output(trace.option, trace.path);
    for (char **input = operands; *input; input++)
        claim_input("the evidence", *input);
    choose_from_files(operands);
    make(&trace);
    make(&page);
    save(&page);
    save(&trace);
    print_summary();
    return EXIT_HOLDS;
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
    .details =
        "On the page, a hollow mark is a tie, a provisional verdict or a warmup, and a small pale\n"
        "one is a prediction. A ring marks a disturbed sample. In a trace, each race is a process\n"
        "and each impl a track; a stall's length is measured, but not its place in the trial.\n",
    .options = options,
    .run = run_report,
};
