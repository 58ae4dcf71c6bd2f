#include "cli/check_log/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/check_log/estimate.h"
#include "suite/shards.h"
#include "support/error.h"

static const char CUT_SHORT[] = "the log is cut short: it has no end record";
static const char NO_OBJECT[] = "the line is not a JSON object";

static bool is_within(const json_t *record, const char *field, int64_t least, int64_t most)
{
    int64_t value = integer_in(record, field);
    return json_is_integer(json_object_get(record, field)) && value >= least && value <= most;
}

static bool has_text(const json_t *record, const char *field)
{
    return json_string_length(json_object_get(record, field)) > 0;
}

static bool is_shape(const json_t *shape)
{
    for (size_t i = 0; i < json_array_size(shape); i++)
        if (!json_is_integer(json_array_get(shape, i)))
            return false;
    return json_is_array(shape) && json_array_size(shape) <= KPICK_MAX_RANK;
}

/* Each of these gives what is wrong with the record, or NULL. */

/* It passes over blank lines, and counts them only once a line with text follows. */
static const char *read_record(log_reader *in, json_t **out)
{
    static const char mark[] = "\xEF\xBB\xBF";
    char line[LOG_MAX_LINE_BYTES + 1];
    for (size_t number = in->line_number + 1; !feof(in->file); number++) {
        size_t length = 0;
        int byte;
        while ((byte = getc_unlocked(in->file)) != EOF && byte != '\n' && length < sizeof line - 1)
            line[length++] = (char)byte;
        line[length] = '\0';
        if (ferror(in->file))
            return strerror(errno);
        size_t start = strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
        bool is_whole = byte == EOF || byte == '\n';
        if (is_whole && start + strspn(line + start, " \t\r") == length)
            continue;
        in->line_number = number;
        if (!is_whole)
            return "the line is over the limit of 65536 bytes";
        *out = json_loadb(line + start, length - start, JSON_REJECT_DUPLICATES, NULL);
        return json_is_object(*out) ? NULL : !*out && byte == EOF ? CUT_SHORT : NO_OBJECT;
    }
    return CUT_SHORT;
}

static const char *take_header(log_reader *in, const json_t *record)
{
    if (!record_says(record, "record", "header") || !record_says(record, "format", LOG_FORMAT))
        return "it is not a log of kpick check";
    if (!is_within(record, "version", LOG_VERSION, LOG_VERSION))
        return "its format version is not 1, the one that this kpick reads";
    if (!is_within(record, "shards", 1, MAX_SHARDS) ||
        !is_within(record, "shard", 0, integer_in(record, "shards") - 1))
        return "its shard is not one of at most 1048576";
    if (!is_within(record, "cases", 0, LOG_MAX_CASES))
        return "its count of cases is not within the limit of 1000000";
    in->shard = (uint32_t)integer_in(record, "shard");
    in->shards = (uint32_t)integer_in(record, "shards");
    return NULL;
}

static const char *take_case(log_reader *in, const json_t *record, const log_reader *like)
{
    int64_t index = (int64_t)json_array_size(in->cases);
    if (!record_says(record, "record", "case") || !is_within(record, "case", index, index))
        return "the inventory's next case should be here";
    if (!has_text(record, "arch") || !has_text(record, "op") ||
        !is_shape(json_object_get(record, "shape")) || !is_within(record, "flops", 0, MAX_AMOUNT) ||
        !is_within(record, "bytes", 0, MAX_AMOUNT))
        return "the case lacks a valid arch, op, shape, flops or bytes";
    if (!is_within(record, "owner", 0, (int64_t)in->shards - 1))
        return "the case's owner is none of the shards";
    if (json_object_get(record, "excluded") && !has_text(record, "excluded"))
        return "the case is excluded with no reason";
    in->owned += integer_in(record, "owner") == in->shard;
    char *text = json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *twin = like ? json_array_get(like->cases, (size_t)index) : NULL;
    bool is_twin = text && twin && strcmp(json_string_value(twin), text) == 0;
    json_t *kept = is_twin ? json_incref(twin) : json_string_nocheck(text);
    free(text);
    return json_array_append_new(in->cases, kept) == 0 ? NULL : "out of memory";
}

static const char *take_result(log_reader *in, const json_t *record)
{
    size_t case_count = json_array_size(in->cases);
    case_status status = status_of(record);
    if (!is_within(record, "case", 0, (int64_t)case_count - 1))
        return "the result is of no case in the inventory";
    if (status == CASE_STATUSES || !is_within(record, "elapsed_ns", 0, MAX_AMOUNT) ||
        !is_within(record, "impls_passed", 0, KPICK_MAX_IMPLS))
        return "the result lacks a valid status, elapsed_ns or impls_passed";
    if (status == CASE_PASS && (!integer_in(record, "impls_passed") || has_text(record, "error")))
        return "the result is a pass, but it has an error or no impl passed";
    if (status == CASE_UNSUPPORTED &&
        (has_text(record, "impl") || integer_in(record, "impls_passed")))
        return "the result is unsupported, but it blames an impl or one passed";
    if (status == CASE_PASS && integer_in(record, "attempts") < 1)
        return "the result is a pass with no attempt";
    json_decref(in->listed);
    in->listed = log_case_at(in, (size_t)integer_in(record, "case"));
    if (!in->listed)
        return "out of memory";
    if ((status == CASE_EXCLUDED) != has_text(in->listed, "excluded"))
        return "the result and the inventory differ on whether the case is excluded";
    return ++in->result_count > LOG_MAX_CASES ? "the results are over the limit of 1000000" : NULL;
}

static const char *take_end(log_reader *in, const json_t *record)
{
    if (!record_says(record, "record", "end"))
        return "a result or the end record should be here";
    if (!is_within(record, "results", (int64_t)in->result_count, (int64_t)in->result_count))
        return "the end record counts other results than the log holds";
    json_t *further = NULL;
    size_t end_line = in->line_number;
    const char *fault = read_record(in, &further);
    json_decref(further);
    if (in->line_number > end_line)
        return "there is more after the end record, as if two logs were joined";
    return fault == CUT_SHORT ? NULL : fault;
}

static kpick_status note_fault(log_reader *in, const char *fault)
{
    if (fault)
        in->status =
            error_set(KPICK_ERROR_INVALID, "%.900s:%zu: %s", in->path, in->line_number, fault);
    return in->status;
}

kpick_status log_open(log_reader *in, const char *path, const log_reader *like)
{
    *in = (log_reader){.cases = json_array(), .path = path, .file = fopen(path, "re")};
    if (!in->file)
        return in->status = error_set(KPICK_ERROR_INVALID, "%.900s: %s", path, strerror(errno));
    const char *fault = read_record(in, &in->header);
    if (!in->line_number && fault == CUT_SHORT)
        fault = "the file is empty";
    else if (!fault || fault == CUT_SHORT || fault == NO_OBJECT)
        fault = take_header(in, in->header);
    while (!fault && (int64_t)json_array_size(in->cases) < integer_in(in->header, "cases")) {
        json_t *record = NULL;
        fault = read_record(in, &record);
        fault = fault ? fault : take_case(in, record, like);
        json_decref(record);
    }
    return note_fault(in, fault);
}

bool log_next_result(log_reader *in)
{
    if (in->status != KPICK_OK)
        return false;
    json_decref(in->result);
    in->result = NULL;
    const char *fault = read_record(in, &in->result);
    bool is_result = !fault && record_says(in->result, "record", "result");
    if (!fault)
        fault = is_result ? take_result(in, in->result) : take_end(in, in->result);
    return note_fault(in, fault) == KPICK_OK && is_result;
}

json_t *log_case_at(const log_reader *in, size_t index)
{
    return json_loads(json_string_value(json_array_get(in->cases, index)), 0, NULL);
}

void log_close(log_reader *in)
{
    json_decref(in->header);
    json_decref(in->cases);
    json_decref(in->result);
    json_decref(in->listed);
    if (in->file)
        fclose(in->file);
}
