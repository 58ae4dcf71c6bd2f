/* The shapes that the user gave, before any op is known: an object with a value for each distinct
 * line, {op (or null), shape, up_to, calls, where, may_be_title, may_hold_index}. */
#include "cli/tune/tune.h"
#include "support/line_reader.h"

enum { MAX_LINES = 10000000, MAX_DISTINCT = 200000 };

typedef struct {
    line_reader lines;
    json_t **list;
    shape_line header; /* the last line of words before the shapes */
    size_t shape_count;
    /* Of the lines that name no op. */
    json_t *first_row;
    size_t first_line, bare_count, bare_rank;
    int64_t first_integer;
    bool counts_up; /* their first integers, from 0 or 1, as an index does */
} shapes_file;

/* The list owns it. */
static json_t *add_row(json_t **list, const shape_line *line, const char *where)
{
    const char *op = line->word_count ? line->words[0] : "";
    const char *key = TEXT("%s%s", case_key_for(op, line->shape, line->rank).text,
                           line->is_range ? shape_text(line->last, line->rank).text : "");
    *list = *list ? *list : json_object();
    json_t *row = json_object_get(*list, key);
    if (!row && json_object_size(*list) == MAX_DISTINCT)
        refuse("past the limit of %d distinct shapes", MAX_DISTINCT);
    if (!row) {
        row = json_pack("{so so so* sf so}", "op", json_from_text(op), "shape",
                        shape_json(line->shape, line->rank), "up_to",
                        line->is_range ? shape_json(line->last, line->rank) : NULL, "calls", 0.0,
                        "where", json_from_text(where));
        json_object_set_new_nocheck(*list, key, row);
    }
    json_real_set(json_object_get(row, "calls"), number_in(row, "calls") + (double)line->calls);
    return row;
}

void read_another_shape(const option_spec *option, const char *text)
{
    shape_line line;
    shape_line_parse(text, &line);
    if (line.rank == 0)
        refuse("expected integers, such as 64,3072,768");
    add_row(option->field, &line, trouble_place);
}

static size_t column_named(const shape_line *header, const char *name)
{
    for (size_t i = 0; i < header->word_count; i++)
        if (strcasecmp(header->words[i], name) == 0)
            return i + 1;
    return 0;
}

/* Columns are read by position, so a header must not show that to be wrong. */
static void check_header(const shapes_file *in, const shape_line *first)
{
    static const char *const foreign[] = {"index", "idx",   "id",    "no.",  "row",
                                          "line",  "count", "calls", "time", "frequency"};
    const shape_line *header = &in->header;
    bool is_bare = first->word_count == 0;
    if (is_bare && header->word_count > 0 && first->empty_fields < header->empty_fields)
        refuse("the first column has no name in the header; remove an index column");
    for (size_t i = 0; header->word_count > 1 && i < LENGTH_OF(foreign); i++)
        if (column_named(header, foreign[i]))
            refuse(
                "the column \"%s\" would be read as part of the shape; remove it, or write calls=N",
                foreign[i]);
    if (is_bare && header->word_count > 1 &&
        header->empty_fields + header->word_count != first->empty_fields + first->rank)
        refuse("%zu integers, where the header names %zu columns", first->rank, header->word_count);
    size_t m = column_named(header, "m"), n = column_named(header, "n"),
           k = column_named(header, "k"), width = column_named(header, "width");
    bool mixes_sgemm = m && n && k && (m > n || n > k);
    if (mixes_sgemm || (width && width < column_named(header, "rows")))
        refuse("columns are read by position; order them %s, or remove the header if "
               "your op takes them as they are",
               mixes_sgemm ? "m, n, k" : "rows, width");

    bool numbers_columns = first->rank > 1 && is_bare && !header->word_count;
    for (size_t i = 0; i < first->rank; i++)
        numbers_columns &= first->shape[i] == (int64_t)i;
    if (numbers_columns)
        refuse("this may be a header that numbers the columns; remove it, or put the op before it");
}

/* With no op to give the rank, a lost or split integer would pass for another op's shape. */
static void note_bare_shape(shapes_file *in, const shape_line *line, json_t *row)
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
    if (line->rank != in->bare_rank)
        refuse("%zu integers, where line %zu has %zu; write no thousands separator, and name the "
               "op on each line to mix ops",
               line->rank, in->first_line, in->bare_rank);
}

static void take_line(shapes_file *in, const shape_line *line)
{
    bool is_heading = line->rank == 0 && in->shape_count == 0;
    if (is_heading)
        in->header = *line;
    /* One word alone may be an op of rank 0. Files joined end to end repeat the header. */
    for (size_t i = 0; line->word_count > 1 && i < line->word_count; i++)
        if (line->word_count != in->header.word_count || !same(line->words[i], in->header.words[i]))
            refuse("\"%.60s\" is no integer", line->words[1]);
    if (line->word_count > 1)
        return;
    if (line->rank && !in->shape_count++)
        check_header(in, line);
    json_t *row = add_row(in->list, line, trouble_place);
    /* A title has no "m=64", though a spreadsheet may start with "sep=". */
    if (is_heading && (!strchr(line->words[0], '=') || strncasecmp(line->words[0], "sep=", 4) == 0))
        json_object_set_new(row, "may_be_title", json_true());
    if (!line->word_count)
        note_bare_shape(in, line, row);
}

void read_shapes_file(const option_spec *option, const char *text)
{
    claim_input(option->name, text);
    shapes_file in = {.lines = {text, MAX_LINES, .has_comments = true}, .list = option->field};
    bool is_empty = true;
    kpick_status status = line_reader_open(&in.lines);
    while (status == KPICK_OK && !in.lines.at_end &&
           (status = line_reader_next(&in.lines)) == KPICK_OK) {
        snprintf(trouble_place, sizeof trouble_place, "%.1000s:%zu: ", text, in.lines.line_number);
        shape_line line;
        shape_line_parse(in.lines.line, &line);
        if (line.word_count + line.rank > 0)
            take_line(&in, &line);
        is_empty &= line.rank == 0 && line.word_count != 1;
    }
    *trouble_place = '\0';
    if (status != KPICK_OK || is_empty)
        refuse("%s", status ? kpick_last_error() : TEXT("%s holds no shapes", text));
    if (in.counts_up && in.bare_count > 2)
        json_object_set_new(in.first_row, "may_hold_index", json_true());
    line_reader_close(&in.lines);
}
