#include "cli/check/junit.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "support/error.h"
#include "support/text.h"

/* XML has no way to spell control codes, U+FFFE or U+FFFF, and its viewers obey bidi controls. */
static void put_attribute(FILE *file, const char *name, const char *value)
{
    char printable[8192];
    snprintf(printable, sizeof printable, "%s", value ? value : "");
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
    char name[sizeof(case_key) + 32];
    snprintf(name, sizeof name, "%s #%" PRId64, case_name(listed).text, integer_in(listed, "case"));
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

static void put_suite(FILE *file, const check_log *log, const check_summary *summary)
{
    const uint64_t *counts = summary->counts;
    /* A run that fails with no failed case would otherwise show as green. */
    const char *objection =
        summary_failures(summary) ? NULL : summary_objection(summary, log->shards == 1);
    size_t extra = objection != NULL;
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"kpick check %u/%u\" tests=\"%zu\" failures=\"%" PRIu64
            "\" errors=\"%" PRIu64 "\" skipped=\"%" PRIu64 "\">\n",
            log->shard, log->shards, json_array_size(log->results) + extra,
            counts[CASE_FAIL] + extra, counts[CASE_TIMEOUT] + counts[CASE_CRASH],
            counts[CASE_UNSUPPORTED] + counts[CASE_EXCLUDED]);
    for (size_t i = 0; i < json_array_size(log->results); i++) {
        const json_t *result = json_array_get(log->results, i);
        put_case(file, log_case_of(log, result), result);
    }
    if (objection) {
        fputs("    <testcase classname=\"kpick\" name=\"the run\"><failure type=\"fail\"", file);
        put_attribute(file, "message", objection);
        fputs("/></testcase>\n", file);
    }
    fputs("  </testsuite>\n</testsuites>\n", file);
}

kpick_status junit_write(const char *path, const check_log *log, const check_summary *summary)
{
    FILE *file = fopen(path, "we");
    if (file) {
        put_suite(file, log, summary);
        bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return KPICK_OK;
    }
    return error_set(KPICK_ERROR_INVALID, "cannot write %.900s: %s", path, strerror(errno));
}
