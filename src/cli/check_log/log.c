#include "cli/check_log/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/error.h"
#include "support/json.h"

const char *const case_status_names[CASE_STATUSES] = {"pass",    "fail",  "unsupported",
                                                      "timeout", "crash", "excluded"};

bool record_says(const json_t *record, const char *field, const char *word)
{
    const char *text = text_in(record, field);
    return text && strcmp(text, word) == 0;
}

case_status status_of(const json_t *result)
{
    case_status status = CASE_PASS;
    while (status < CASE_STATUSES && !record_says(result, "status", case_status_names[status]))
        status++;
    return status;
}

const json_t *log_case_of(const check_log *log, const json_t *result)
{
    return json_array_get(log->cases, (size_t)integer_in(result, "case"));
}

void log_free(check_log *log)
{
    json_decref(log->devices);
    json_decref(log->build);
    json_decref(log->cases);
    json_decref(log->results);
    if (log->file)
        fclose(log->file);
    *log = (check_log){0};
}

static kpick_status write_failure(const check_log *log)
{
    return error_set(KPICK_ERROR_INVALID, "cannot write the log %.900s: %s", log->path,
                     strerror(errno));
}

/* Takes the record. */
static kpick_status write_record(const check_log *log, json_t *record)
{
    char *line = record ? print_json_line(record) : NULL;
    kpick_status status = line ? KPICK_OK : error_no_memory("writing the log");
    if (line && log->file && (fputs(line, log->file) == EOF || fflush(log->file) != 0))
        status = write_failure(log);
    free(line);
    json_decref(record);
    return status;
}

kpick_status log_begin(check_log *log, const char *path)
{
    log->path = path;
    log->results = json_array();
    log->file = path ? fopen(path, "we") : NULL;
    if (path && !log->file)
        return write_failure(log);
    size_t count = json_array_size(log->cases);
    kpick_status status = write_record(
        log, json_pack("{ss ss si ss si si sI sO sO}", "record", "header", "format", LOG_FORMAT,
                       "version", LOG_VERSION, "kpick", kpick_version(), "shard", (int)log->shard,
                       "shards", (int)log->shards, "cases", (json_int_t)count, "devices",
                       log->devices, "build", log->build));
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
        status = write_failure(log);
    log->file = NULL;
    return status;
}
