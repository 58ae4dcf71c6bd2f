#include "cli/check/check.h"

/* XML has no way to spell control codes, U+FFFE or U+FFFF, and its viewers obey bidi controls. */
static void put_attribute(FILE *file, const char *name, const char *value)
{
    char *printable = TEXT("%s", value);
    text_make_printable(printable);
    fprintf(file, " %s=\"", name);
    for (const char *text = printable; *text; text++) {
        if (strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0) {
            fputc('?', file);
            text += 2;
        } else if (strchr("<>&\"'", *text)) {
            fprintf(file, "&#%d;", *text);
        } else {
            fputc(*text, file);
        }
    }
    fputc('"', file);
}

static void put_case(FILE *file, const json_t *listed, const json_t *result)
{
    static const char *const elements[CASE_STATUSES] = {
        [CASE_PASS] = "flakyFailure", [CASE_FAIL] = "failure", [CASE_UNSUPPORTED] = "skipped",
        [CASE_TIMEOUT] = "error",     [CASE_CRASH] = "error",  [CASE_EXCLUDED] = "skipped"};
    /* The number keeps duplicate cases apart. */
    const char *name = TEXT("%s #%" PRId64, case_name(listed).text, integer_in(listed, "case"));
    fputs("    <testcase", file);
    put_attribute(file, "classname", text_in(listed, "arch"));
    put_attribute(file, "name", name);
    fprintf(file, " time=\"%.6f\">", (double)integer_in(result, "elapsed_ns") / 1e9);
    case_status status = status_of(result);
    const char *message = text_in(result, status == CASE_PASS ? "flaky" : "error");
    if (message) {
        fprintf(file, "<%s", elements[status]);
        put_attribute(file, "type", status == CASE_PASS ? "flaky" : case_status_names[status]);
        put_attribute(file, "message", message);
        fputs("/>", file);
    }
    fputs("</testcase>\n", file);
}

bool junit_write(const check_run *run)
{
    FILE *file = fopen(run->request.junit, "we");
    if (!file)
        return close_output(file, run->request.junit);
    const uint64_t *counts = run->summary.counts;
    /* A run that fails with no failed case would otherwise show as green. */
    const char *objection =
        run->summary.failures ? NULL : summary_objection(&run->summary, run->request.shards == 1);
    size_t extra = objection != NULL;
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"kpick check %" PRIu64 "/%" PRIu64
            "\" tests=\"%zu\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64 "\" skipped=\"%" PRIu64
            "\">\n",
            run->request.shard, run->request.shards, json_array_size(run->results) + extra,
            counts[CASE_FAIL] + extra, counts[CASE_TIMEOUT] + counts[CASE_CRASH],
            counts[CASE_UNSUPPORTED] + counts[CASE_EXCLUDED]);
    FOR_ITEMS (result, run->results)
        put_case(file, json_array_get(run->cases, (size_t)integer_in(result, "case")), result);
    if (objection) {
        fputs("    <testcase classname=\"kpick\" name=\"the run\"><failure type=\"fail\"", file);
        put_attribute(file, "message", objection);
        fputs("/></testcase>\n", file);
    }
    fputs("  </testsuite>\n</testsuites>\n", file);
    return close_output(file, run->request.junit);
}
