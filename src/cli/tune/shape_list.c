#include "cli/tune/shape_list.h"

#include <string.h>
#include <strings.h>

#include "cli/base/output.h"
#include "cli/base/records.h"
#include "cli/base/shape_line.h"
#include "evidence/decision_json.h"
#include "support/line_reader.h"

typedef struct {
    line_reader lines;
    json_t *list;
    shape_line header; /* the last line of words before the shapes */
    size_t shape_count;
    /* Of the lines that name no op. */
    json_t *first_row;
    size_t first_line, bare_count, bare_rank;
    int64_t first_integer;
    bool counts_up; /* their first integers, from 0 or 1, as an index does */
} shapes_file;

/* The list owns *out. */
static kpick_status add_row(json_t *list, const shape_line *line, const char *where, json_t **out)
{
    const char *op = line->word_count ? line->words[0] : NULL;
    bool is_range = memcmp(line->shape, line->last, line->rank * sizeof *line->last) != 0;
    char key[2 * sizeof(case_key)];
    snprintf(key, sizeof key, "%s%s", case_key_for(op ? op : "", line->shape, line->rank).text,
             is_range ? shape_text(line->last, line->rank).text : "");
    *out = json_object_get(list, key);
    if (!*out && json_object_size(list) == SHAPES_MAX_DISTINCT)
        return error_set(KPICK_ERROR_LIMIT, "%s: past the limit of %d distinct shapes", where,
                         SHAPES_MAX_DISTINCT);
    if (!*out) {
        *out = json_pack("{s:o, s:o, s:o*, s:f, s:o}", "op", json_from_text(op), "shape",
                         shape_json(line->shape, line->rank), "up_to",
                         is_range ? shape_json(line->last, line->rank) : NULL, "calls", 0.0,
                         "where", json_from_text(where));
        if (json_object_set_new_nocheck(list, key, *out) != 0)
            return error_no_memory("reading shapes");
    }
    json_t *calls = json_object_get(*out, "calls");
    json_real_set(calls, json_real_value(calls) + (double)line->calls);
    return KPICK_OK;
}

kpick_status shape_list_add_text(json_t *list, const char *text)
{
    shape_line line;
    kpick_status status = shape_line_parse(text, &line);
    if (status != KPICK_OK)
        return status;
    if (line.rank == 0)
        return error_set(KPICK_ERROR_INVALID, "expected integers, such as 64,3072,768");
    char where[256];
    snprintf(where, sizeof where, "--shape \"%.200s\"", text);
    json_t *row;
    return add_row(list, &line, where, &row);
}

static size_t column_named(const shape_line *header, const char *name)
{
    for (size_t i = 0; i < header->word_count; i++)
        if (strcasecmp(header->words[i], name) == 0)
            return i + 1;
    return 0;
}

/* Columns are read by position, so a header must not show that to be wrong. */
static kpick_status check_header(const shapes_file *in, const shape_line *first)
{
    static const char *const foreign[] = {"index", "idx",   "id",    "no.",  "row",
                                          "line",  "count", "calls", "time", "frequency"};
    const shape_line *header = &in->header;
    bool is_bare = first->word_count == 0;
    if (is_bare && header->word_count > 0 && first->empty_fields < header->empty_fields)
        return refuse_line(&in->lines, KPICK_ERROR_INVALID, "%s",
                           "the first column has no name in the header; remove an index column");
    for (size_t i = 0; header->word_count > 1 && i < sizeof foreign / sizeof *foreign; i++)
        if (column_named(header, foreign[i]))
            return refuse_line(
                &in->lines, KPICK_ERROR_INVALID,
                "the column \"%s\" would be read as part of the shape; remove it, or write calls=N",
                foreign[i]);
    if (is_bare && header->word_count > 1 &&
        header->empty_fields + header->word_count != first->empty_fields + first->rank)
        return refuse_line(&in->lines, KPICK_ERROR_INVALID,
                           "%zu integers, where the header names %zu columns", first->rank,
                           header->word_count);
    size_t m = column_named(header, "m"), n = column_named(header, "n"),
           k = column_named(header, "k"), width = column_named(header, "width");
    bool mixes_sgemm = m && n && k && (m > n || n > k);
    if (mixes_sgemm || (width && width < column_named(header, "rows")))
        return refuse_line(&in->lines, KPICK_ERROR_INVALID,
                           "columns are read by position; order them %s, or remove the header if "
                           "your op takes them as they are",
                           mixes_sgemm ? "m, n, k" : "rows, width");

    bool numbers_columns = first->rank > 1 && is_bare && !header->word_count;
    for (size_t i = 0; i < first->rank; i++)
        numbers_columns &= first->shape[i] == (int64_t)i;
    return numbers_columns ? refuse_line(&in->lines, KPICK_ERROR_INVALID, "%s",
                                         "this may be a header that numbers the columns; remove "
                                         "it, or put the op before it")
                           : KPICK_OK;
}

/* With no op to give the rank, a lost or split integer would pass for another op's shape. */
static kpick_status note_bare_shape(shapes_file *in, const shape_line *line, json_t *row)
{
    if (in->bare_count == 0) {
        in->first_row = row;
        in->first_line = in->lines.line_number;
        in->bare_rank = line->rank;
        in->first_integer = line->shape[0];
        in->counts_up = line->rank > 1 && (line->shape[0] == 0 || line->shape[0] == 1);
    }
    in->counts_up = in->counts_up && line->shape[0] == in->first_integer + (int64_t)in->bare_count;
    in->bare_count++;
    if (line->rank == in->bare_rank)
        return KPICK_OK;
    return refuse_line(&in->lines, KPICK_ERROR_INVALID,
                       "%zu integers, where line %zu has %zu; write no thousands separator, and "
                       "name the op on each line to mix ops",
                       line->rank, in->first_line, in->bare_rank);
}

/* Files joined end to end repeat the header. */
static bool repeats_header(const shapes_file *in, const shape_line *line)
{
    bool same = line->rank == 0 && line->word_count == in->header.word_count;
    for (size_t i = 0; same && i < line->word_count; i++)
        same = strcmp(line->words[i], in->header.words[i]) == 0;
    return same;
}

static kpick_status take_line(shapes_file *in, const shape_line *line)
{
    bool is_heading = line->rank == 0 && in->shape_count == 0;
    if (is_heading)
        in->header = *line;
    /* One word alone may be an op of rank 0. */
    if (line->word_count > 1)
        return repeats_header(in, line) ? KPICK_OK
                                        : refuse_line(&in->lines, KPICK_ERROR_INVALID,
                                                      "\"%.60s\" is no integer", line->words[1]);
    kpick_status status = line->rank && !in->shape_count++ ? check_header(in, line) : KPICK_OK;
    char where[1100];
    snprintf(where, sizeof where, "%.1000s:%zu", in->lines.path, in->lines.line_number);
    json_t *row = NULL;
    status = status ? status : add_row(in->list, line, where, &row);
    if (status != KPICK_OK)
        return status;
    if (is_heading && json_object_set_new(row, "may_be_title", json_true()) != 0)
        return error_no_memory("reading shapes");
    return line->word_count ? KPICK_OK : note_bare_shape(in, line, row);
}

static kpick_status read_lines(shapes_file *in)
{
    bool is_empty = true;
    while (!in->lines.at_end) {
        kpick_status status = line_reader_next(&in->lines);
        if (status != KPICK_OK)
            return status;
        shape_line line;
        if ((status = shape_line_parse(in->lines.line, &line)) != KPICK_OK) {
            char cause[256];
            snprintf(cause, sizeof cause, "%s", kpick_last_error());
            return refuse_line(&in->lines, status, "%s", cause);
        }
        if (line.word_count + line.rank > 0 && (status = take_line(in, &line)) != KPICK_OK)
            return status;
        is_empty &= line.rank == 0 && line.word_count != 1;
    }
    if (in->counts_up && in->bare_count > 2 &&
        json_object_set_new(in->first_row, "may_hold_index", json_true()) != 0)
        return error_no_memory("reading shapes");
    return is_empty ? error_set(KPICK_ERROR_INVALID, "%.1000s holds no shapes", in->lines.path)
                    : KPICK_OK;
}

kpick_status shape_list_add_file(json_t *list, const char *path)
{
    shapes_file in = {.lines = {path, SHAPES_MAX_LINES, .has_comments = true}, .list = list};
    kpick_status status = line_reader_open(&in.lines);
    if (status != KPICK_OK)
        return status;
    status = read_lines(&in);
    line_reader_close(&in.lines);
    return status;
}
