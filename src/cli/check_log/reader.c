#include "cli/check_log/log.h"

const char *const case_status_names[CASE_STATUSES] = {"pass",    "fail",  "unsupported",
                                                      "timeout", "crash", "excluded"};

case_status status_of(const json_t *result)
{
    case_status status = CASE_PASS;
    while (status < CASE_STATUSES && !same(text_in(result, "status"), case_status_names[status]))
        status++;
    return status;
}

static const char CUT_SHORT[] = "the log is cut short: it has no end record";

static void expect(const log_reader *in, bool holds, const char *fault)
{
    if (!holds)
        refuse("%.900s:%zu: %s", in->path, in->line_number, fault);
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

/* NULL at the end of the file, and JSON's null for a line that is none. It passes over blank lines,
 * and counts them only once a line with text follows. */
static json_t *read_record(log_reader *in)
{
    static const char mark[] = "\xEF\xBB\xBF";
    char line[LOG_MAX_LINE_BYTES + 1];
    for (size_t number = in->line_number + 1; !feof(in->file); number++) {
        size_t length = 0;
        int byte;
        while ((byte = getc_unlocked(in->file)) != EOF && byte != '\n' && length < sizeof line - 1)
            line[length++] = (char)byte;
        line[length] = '\0';
        expect(in, !ferror(in->file), strerror(errno));
        size_t start = strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
        bool is_whole = byte == EOF || byte == '\n';
        if (is_whole && start + strspn(line + start, " \t\r") == length)
            continue;
        in->line_number = number;
        expect(in, is_whole, "the line is over the limit of 65536 bytes");
        json_t *record = json_loadb(line + start, length - start, JSON_REJECT_DUPLICATES, NULL);
        return record || byte == EOF ? record : json_null();
    }
    return NULL;
}

static json_t *read_object(log_reader *in)
{
    json_t *record = read_record(in);
    expect(in, record, CUT_SHORT);
    expect(in, json_is_object(record), "the line is not a JSON object");
    return record;
}

static void read_case(log_reader *in, const log_reader *like)
{
    json_t *record = read_object(in);
    int64_t index = (int64_t)json_array_size(in->cases), shape[KPICK_MAX_RANK];
    expect(in, same(text_in(record, "record"), "case") && is_within(record, "case", index, index),
           "the inventory's next case should be here");
    expect(in,
           has_text(record, "arch") && has_text(record, "op") &&
               shape_from_json(json_object_get(record, "shape"), shape, &(size_t){0}) &&
               is_within(record, "flops", 0, MAX_AMOUNT) &&
               is_within(record, "bytes", 0, MAX_AMOUNT),
           "the case lacks a valid arch, op, shape, flops or bytes");
    expect(in, is_within(record, "owner", 0, (int64_t)in->shards - 1),
           "the case's owner is none of the shards");
    expect(in, !json_object_get(record, "excluded") || has_text(record, "excluded"),
           "the case is excluded with no reason");
    in->owned += integer_in(record, "owner") == in->shard;
    char *text = json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *twin = like ? json_array_get(like->cases, (size_t)index) : NULL;
    json_array_append_new(in->cases, same(json_string_value(twin), text)
                                         ? json_incref(twin)
                                         : json_string_nocheck(text));
    free(text);
    json_decref(record);
}

log_reader log_open(const char *path, const log_reader *like)
{
    log_reader opened = {.cases = json_array(), .path = path, .file = fopen(path, "re")},
               *in = &opened;
    if (!in->file)
        refuse("%.900s: %s", path, strerror(errno));
    const json_t *header = in->header = read_record(in);
    expect(in, in->line_number, "the file is empty");
    expect(in,
           same(text_in(header, "record"), "header") && same(text_in(header, "format"), LOG_FORMAT),
           "it is not a log of kpick check");
    expect(in, is_within(header, "version", LOG_VERSION, LOG_VERSION),
           "its format version is not 1, the one that this kpick reads");
    expect(in,
           is_within(header, "shards", 1, KPICK_MAX_SHARDS) &&
               is_within(header, "shard", 0, integer_in(header, "shards") - 1),
           "its shard is not one of at most 1048576");
    expect(in, is_within(header, "cases", 0, LOG_MAX_CASES),
           "its count of cases is not within the limit of 1000000");
    in->shard = (uint32_t)integer_in(header, "shard");
    in->shards = (uint32_t)integer_in(header, "shards");
    while ((int64_t)json_array_size(in->cases) < integer_in(header, "cases"))
        read_case(in, like);
    return opened;
}

static void check_result(log_reader *in, const json_t *record)
{
    case_status status = status_of(record);
    int64_t passed = integer_in(record, "impls_passed");
    expect(in, is_within(record, "case", 0, (int64_t)json_array_size(in->cases) - 1),
           "the result is of no case in the inventory");
    expect(in,
           status != CASE_STATUSES && is_within(record, "elapsed_ns", 0, MAX_AMOUNT) &&
               is_within(record, "impls_passed", 0, KPICK_MAX_IMPLS),
           "the result lacks a valid status, elapsed_ns or impls_passed");
    expect(in, status != CASE_PASS || (passed && !has_text(record, "error")),
           "the result is a pass, but it has an error or no impl passed");
    expect(in, status != CASE_UNSUPPORTED || !(has_text(record, "impl") || passed),
           "the result is unsupported, but it blames an impl or one passed");
    expect(in, status != CASE_PASS || integer_in(record, "attempts") > 0,
           "the result is a pass with no attempt");
    json_decref(in->listed);
    in->listed = log_case_at(in, (size_t)integer_in(record, "case"));
    expect(in, (status == CASE_EXCLUDED) == has_text(in->listed, "excluded"),
           "the result and the inventory differ on whether the case is excluded");
    expect(in, ++in->result_count <= LOG_MAX_CASES, "the results are over the limit of 1000000");
}

bool log_next_result(log_reader *in)
{
    json_decref(in->result);
    const json_t *record = in->result = read_object(in);
    if (same(text_in(record, "record"), "result")) {
        check_result(in, record);
        return true;
    }
    expect(in, same(text_in(record, "record"), "end"), "a result or the end record should be here");
    expect(in, is_within(record, "results", (int64_t)in->result_count, (int64_t)in->result_count),
           "the end record counts other results than the log holds");
    size_t end_line = in->line_number;
    read_record(in);
    expect(in, in->line_number == end_line,
           "there is more after the end record, as if two logs were joined");
    return false;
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
    fclose(in->file);
}
