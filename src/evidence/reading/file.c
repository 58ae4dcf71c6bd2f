/* Decisions are parsed one at a time, since Jansson's tree is many times the size of its text. */
#include "evidence/reading/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "evidence/reading/decision.h"
#include "support/error.h"

enum { MAX_VALUE_BYTES = 64 << 20, MAX_LISTED = 100000 };

static const char FOREIGN[] = "it is not an evidence file; make one with kpick tune --evidence";
static const char CUT[] = "it is cut short";

typedef struct {
    reading in;
    char *text; /* with a NUL after it */
    size_t size, at;
    evidence_decision *decisions;
    size_t capacity;
} scanner;

static char peek(scanner *scan)
{
    scan->at += strspn(scan->text + scan->at, " \t\r\n");
    return scan->text[scan->at];
}

/* Stops after the first block of what cannot be a JSON object. */
static void load_text(scanner *scan, FILE *stream)
{
    struct stat about;
    bool too_long = fstat(fileno(stream), &about) == 0 && about.st_size > EVIDENCE_MAX_BYTES;
    for (size_t room = 1 << 16; !too_long && reading_holds(&scan->in) && !feof(stream); room *= 2) {
        char *text = realloc(scan->text, room + 2);
        if (!text) {
            reading_fail(&scan->in, "there is not enough memory");
            return;
        }
        scan->text = text;
        scan->size += fread(text + scan->size, 1, room + 1 - scan->size, stream);
        text[scan->size] = '\0';
        if (ferror(stream))
            reading_fail(&scan->in, "%s", strerror(errno));
        scan->at = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        if (peek(scan) != '{')
            reading_fail(&scan->in, "%s", scan->at == scan->size ? "it is empty" : FOREIGN);
        too_long = scan->size > EVIDENCE_MAX_BYTES;
    }
    if (too_long)
        reading_fail(&scan->in, "it is over the limit of %d MiB", EVIDENCE_MAX_BYTES >> 20);
}

/* Before all else, since a newer format may fail in any way. */
static void check_format(scanner *scan)
{
    static const char KEY[] = "\"kpick_evidence\"";
    const char *found = strstr(scan->text, KEY);
    if (!found) {
        reading_fail(&scan->in, "%s", FOREIGN);
        return;
    }
    found += strlen(KEY);
    long format = strtol(found + strspn(found, ": \t\r\n"), NULL, 10);
    if (format > EVIDENCE_FORMAT)
        reading_fail(&scan->in, "its format is %ld, and this kpick reads up to %d: use a newer one",
                     format, EVIDENCE_FORMAT);
}

static void fail_at(scanner *scan, size_t at, const char *cause)
{
    size_t line = 1;
    for (size_t i = 0; i < at; i++)
        line += scan->text[i] == '\n';
    if (at + strspn(scan->text + at, " \t\r\n") >= scan->size)
        reading_fail(&scan->in, "%s", CUT);
    else
        reading_fail(&scan->in, "line %zu is not valid JSON: %s", line, cause);
}

static bool take(scanner *scan, char wanted)
{
    bool found = reading_holds(&scan->in) && peek(scan) == wanted;
    scan->at += found;
    return found;
}

static void expect(scanner *scan, char wanted)
{
    char cause[] = "'?' expected";
    cause[1] = wanted;
    if (!take(scan, wanted))
        fail_at(scan, scan->at, cause);
}

static json_t *take_value(scanner *scan)
{
    if (!reading_holds(&scan->in))
        return NULL;
    size_t left = scan->size - scan->at, length = left < MAX_VALUE_BYTES ? left : MAX_VALUE_BYTES;
    json_error_t error;
    json_t *value =
        json_loadb(scan->text + scan->at, length,
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
    scan->at += (size_t)error.position;
    if (!value && length < left && (size_t)error.position == length)
        reading_fail(&scan->in, "one value is over the limit of %d MiB", MAX_VALUE_BYTES >> 20);
    if (!value)
        fail_at(scan, scan->at, error.text);
    return value;
}

static void add_decision(scanner *scan, const json_t *object)
{
    evidence_file *file = scan->in.file;
    if (file->decision_count == EVIDENCE_MAX_DECISIONS)
        reading_fail(&scan->in, "it is over the limit of %d decisions", EVIDENCE_MAX_DECISIONS);
    if (file->decision_count == scan->capacity) {
        scan->capacity = 2 * scan->capacity + 16;
        evidence_decision *more = reading_allocate(&scan->in, scan->capacity, sizeof *more);
        if (more && scan->decisions)
            memcpy(more, scan->decisions, file->decision_count * sizeof *more);
        file->decisions = scan->decisions = more;
    }
    if (!reading_holds(&scan->in) || !scan->decisions)
        return;
    reading one = {.file = file};
    decision_read(&one, object, &scan->decisions[file->decision_count++]);
    if (!reading_holds(&one))
        reading_fail(&scan->in, "decision %zu: %s", file->decision_count, one.fault);
}

static void take_decisions(scanner *scan)
{
    expect(scan, '[');
    if (take(scan, ']'))
        return;
    do {
        json_t *object = take_value(scan);
        add_decision(scan, object);
        json_decref(object);
    } while (take(scan, ','));
    expect(scan, ']');
}

/* Gives the top-level fields, with an empty list in place of the decisions. */
static json_t *take_document(scanner *scan)
{
    json_t *fields = json_object();
    expect(scan, '{');
    do {
        json_t *key = take_value(scan);
        const char *name = json_string_value(key);
        if (!name || json_object_get(fields, name))
            fail_at(scan, scan->at, "a new field's name expected");
        expect(scan, ':');
        bool holds_decisions = name && strcmp(name, "decisions") == 0;
        if (holds_decisions)
            take_decisions(scan);
        json_object_set_new(fields, name, holds_decisions ? json_array() : take_value(scan));
        json_decref(key);
    } while (take(scan, ','));
    expect(scan, '}');
    if (peek(scan) || scan->at < scan->size)
        reading_fail(&scan->in, "more follows the end of the document");
    return fields;
}

static void read_shares(reading *in, const json_t *list)
{
    evidence_share *shares = reading_allocate(in, json_array_size(list), sizeof *shares);
    for (size_t i = 0; shares && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        shares[i] = (evidence_share){field_text(in, item, "op"), field_amount(in, item, "time_ns"),
                                     field_amount(in, item, "share"),
                                     field_amount(in, item, "gain_if_twice_as_fast"),
                                     field_amount(in, item, "gain_limit")};
        if (shares[i].share > 1)
            reading_fail(in, "\"share\" must be at most 1");
    }
    in->file->shares = shares;
    in->file->share_count = json_array_size(list);
}

static evidence_stress read_arch(reading *in, const json_t *report)
{
    evidence_stress out = {.arch = field_text(in, report, "arch")};
    if (!field_flag(in, report, "available")) {
        out.failure = field_text_or_null(in, report, "reason");
        return out;
    }
    const json_t *ours = field_object(in, report, "kpick");
    const json_t *verdicts = field_object(in, ours, "verdicts");
    const json_t *stalls = field_object(in, report, "evidence");
    out.device = field_text(in, report, "device");
    out.failure = field_text_or_null(in, report, "failure");
    out.holds = field_flag(in, report, "holds");
    out.runs = field_count(in, report, "runs", INT64_MAX);
    out.wrong = field_count(in, ours, "wrong", out.runs);
    out.model_wrong =
        field_count(in, field_object(in, report, "one_timed_call_model"), "wrong", out.runs);
    out.clear = field_count(in, verdicts, "clear", out.runs);
    out.tie = field_count(in, verdicts, "tie", out.runs);
    out.provisional = field_count(in, verdicts, "provisional", out.runs);
    out.checked_trials = field_count(in, stalls, "checked_trials", INT64_MAX);
    out.stalled_trials = field_count(in, stalls, "stalled_trials", out.checked_trials);
    return out;
}

static void read_stress(reading *in, const json_t *object)
{
    evidence_file *file = in->file;
    file->stress_settings =
        facts_read(in, field_object(in, object, "settings"), "none", &file->stress_setting_count);
    const json_t *list = field_list(in, object, "archs", MAX_LISTED);
    evidence_stress *archs = reading_allocate(in, json_array_size(list), sizeof *archs);
    for (size_t i = 0; archs && i < json_array_size(list); i++)
        archs[i] = read_arch(in, json_array_get(list, i));
    file->stress = archs;
    file->stress_count = json_array_size(list);
}

static void read_fields(reading *in, const json_t *fields)
{
    evidence_file *file = in->file;
    if (json_integer_value(json_object_get(fields, "kpick_evidence")) != EVIDENCE_FORMAT)
        reading_fail(in, "%s", FOREIGN);
    field_list(in, fields, "decisions", EVIDENCE_MAX_DECISIONS);
    file->version = field_text(in, fields, "version");
    file->environment = facts_read(in, field_object(in, fields, "environment"), "unknown",
                                   &file->environment_count);
    if (json_object_get(fields, "shares"))
        read_shares(in, field_list(in, fields, "shares", MAX_LISTED));
    if (json_object_get(fields, "stress"))
        read_stress(in, field_object(in, fields, "stress"));
}

kpick_status evidence_open(const char *path, evidence_file *out)
{
    *out = (evidence_file){0};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_set(KPICK_ERROR_INVALID, "%.600s: %s", path, strerror(errno));
    scanner scan = {.in.file = out};
    load_text(&scan, stream);
    fclose(stream);
    if (scan.text && reading_holds(&scan.in))
        check_format(&scan);
    if (scan.text && reading_holds(&scan.in)) {
        json_t *fields = take_document(&scan);
        read_fields(&scan.in, fields);
        json_decref(fields);
    }
    free(scan.text);
    if (reading_holds(&scan.in))
        return KPICK_OK;
    evidence_close(out);
    return error_set(KPICK_ERROR_INVALID, "%.600s: %s", path, scan.in.fault);
}
