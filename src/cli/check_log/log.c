#include "cli/check_log/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/check_log/estimate.h"
#include "suite/shards.h"
#include "support/error.h"
#include "support/json.h"

static const char FORMAT[] = "kpick-check";

const char *const case_status_names[CASE_STATUSES] = {"pass",    "fail",  "unsupported",
                                                      "timeout", "crash", "excluded"};

static bool says(const json_t *record, const char *field, const char *word)
{
    const char *text = text_in(record, field);
    return text && strcmp(text, word) == 0;
}

case_status status_of(const json_t *result)
{
    case_status status = CASE_PASS;
    while (status < CASE_STATUSES && !says(result, "status", case_status_names[status]))
        status++;
    return status;
}

const json_t *log_case_of(const check_log *log, const json_t *result)
{
    return json_array_get(log->cases, (size_t)integer_in(result, "case"));
}

void log_free(check_log *log)
{
    json_decref(log->cases);
    json_decref(log->results);
    if (log->file)
        fclose(log->file);
    *log = (check_log){0};
}

static kpick_status write_failure(void)
{
    return error_set(KPICK_ERROR_INVALID, "cannot write the log: %s", strerror(errno));
}

/* Takes the record. */
static kpick_status write_record(const check_log *log, json_t *record)
{
    char *line = record ? print_json_line(record) : NULL;
    kpick_status status = line ? KPICK_OK : error_no_memory("writing the log");
    if (line && log->file && (fputs(line, log->file) == EOF || fflush(log->file) != 0))
        status = write_failure();
    free(line);
    json_decref(record);
    return status;
}

kpick_status log_begin(check_log *log, const char *path, json_t *devices)
{
    log->results = json_array();
    log->file = path ? fopen(path, "we") : NULL;
    if (path && !log->file)
        return write_failure();
    size_t count = json_array_size(log->cases);
    kpick_status status = write_record(
        log, json_pack("{ss ss si ss si si sI sO}", "record", "header", "format", FORMAT, "version",
                       LOG_VERSION, "kpick", kpick_version(), "shard", (int)log->shard, "shards",
                       (int)log->shards, "cases", (json_int_t)count, "devices", devices));
    for (size_t i = 0; i < count && status == KPICK_OK; i++)
        status = write_record(log, json_incref(json_array_get(log->cases, i)));
    return status;
}

kpick_status log_add_result(check_log *log, json_t *result)
{
    if (json_array_append_new(log->results, result) != 0)
        return error_no_memory("keeping a result");
    return write_record(log, json_incref(result));
}

kpick_status log_end(check_log *log)
{
    kpick_status status = write_record(log, json_pack("{ss sI}", "record", "end", "results",
                                                      (json_int_t)json_array_size(log->results)));
    if (log->file && fclose(log->file) != 0 && status == KPICK_OK)
        status = write_failure();
    log->file = NULL;
    return status;
}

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

typedef struct {
    check_log *log;
    bool has_header, has_end;
    size_t case_count; /* as the header promises */
} reading;

/* Each of these gives what is wrong with the record, or NULL. */

static const char *take_header(reading *in, const json_t *record)
{
    if (!says(record, "record", "header") || !says(record, "format", FORMAT))
        return "it is not a log of kpick check";
    if (!is_within(record, "version", LOG_VERSION, LOG_VERSION))
        return "its format version is not 1, the one that this kpick reads";
    if (!is_within(record, "shards", 1, MAX_SHARDS) ||
        !is_within(record, "shard", 0, integer_in(record, "shards") - 1))
        return "its shard is not one of at most 1048576";
    if (!is_within(record, "cases", 0, LOG_MAX_CASES))
        return "its count of cases is not within the limit of 1000000";
    const char *version = text_in(record, "kpick");
    snprintf(in->log->version, sizeof in->log->version, "%s", version ? version : "");
    in->log->shard = (uint32_t)integer_in(record, "shard");
    in->log->shards = (uint32_t)integer_in(record, "shards");
    in->case_count = (size_t)integer_in(record, "cases");
    in->has_header = true;
    return NULL;
}

static const char *take_case(const check_log *log, json_t *record)
{
    int64_t index = (int64_t)json_array_size(log->cases);
    if (!says(record, "record", "case") || !is_within(record, "case", index, index))
        return "the inventory's next case should be here";
    if (!has_text(record, "arch") || !has_text(record, "op") ||
        !is_shape(json_object_get(record, "shape")) || !is_within(record, "flops", 0, MAX_AMOUNT) ||
        !is_within(record, "bytes", 0, MAX_AMOUNT))
        return "the case lacks a valid arch, op, shape, flops or bytes";
    if (!is_within(record, "owner", 0, (int64_t)log->shards - 1))
        return "the case's owner is none of the shards";
    if (json_object_get(record, "excluded") && !has_text(record, "excluded"))
        return "the case is excluded with no reason";
    return json_array_append(log->cases, record) == 0 ? NULL : "out of memory";
}

static const char *take_result(const check_log *log, json_t *record)
{
    size_t case_count = json_array_size(log->cases);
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
    if ((status == CASE_EXCLUDED) != has_text(log_case_of(log, record), "excluded"))
        return "the result and the inventory differ on whether the case is excluded";
    if (json_array_size(log->results) == LOG_MAX_CASES)
        return "the results are over the limit of 1000000";
    return json_array_append(log->results, record) == 0 ? NULL : "out of memory";
}

static const char *take_record(reading *in, json_t *record)
{
    if (!in->has_header)
        return take_header(in, record);
    if (in->has_end)
        return "there is more after the end record, as if two logs were joined";
    if (!json_is_object(record))
        return "the line is not a JSON object";
    if (json_array_size(in->log->cases) < in->case_count)
        return take_case(in->log, record);
    if (says(record, "record", "result"))
        return take_result(in->log, record);
    if (!says(record, "record", "end"))
        return "a result or the end record should be here";
    in->has_end = true;
    int64_t count = (int64_t)json_array_size(in->log->results);
    return is_within(record, "results", count, count)
               ? NULL
               : "the end record counts other results than the log holds";
}

static const char *take_lines(reading *in, FILE *file, size_t *line_number)
{
    char line[LOG_MAX_LINE_BYTES];
    for (int byte = 0; byte != EOF;) {
        size_t length = 0;
        while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && length < sizeof line)
            line[length++] = (char)byte;
        if (byte == EOF && ferror(file))
            return strerror(errno);
        if (byte == EOF && length == 0)
            break;
        ++*line_number;
        if (byte != EOF && byte != '\n')
            return "the line is over the limit of 65536 bytes";
        json_t *record = json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL);
        if (!record && byte == EOF && in->has_header && !in->has_end)
            break;
        const char *fault = take_record(in, record);
        json_decref(record);
        if (fault)
            return fault;
    }
    return in->has_end      ? NULL
           : in->has_header ? "the log is cut short: it has no end record"
                            : "the file is empty";
}

kpick_status log_read(const char *path, check_log *out)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(KPICK_ERROR_INVALID, "%.900s: %s", path, strerror(errno));
    out->cases = json_array();
    out->results = json_array();
    size_t line_number = 0;
    const char *fault = take_lines(&(reading){.log = out}, file, &line_number);
    fclose(file);
    return fault ? error_set(KPICK_ERROR_INVALID, "%.900s:%zu: %s", path, line_number, fault)
                 : KPICK_OK;
}
