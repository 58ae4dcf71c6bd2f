#include "simulate/trace_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

enum { COLUMNS = 3, MAX_LINE_BYTES = 4096, MAX_FIELDS = 256, MAX_LINES_TO_HEADER = 100 };

static const char *const COLUMN_NAMES[COLUMNS] = {"wall_ns", "cpu_ns", "work_ns"};
static const char SEPARATORS[] = ",;\t|";
static const char DIGITS[] = "0123456789";
static const double MAX_VALUE_NS = 3600e9;

/* With less work than this a replay would crawl through rows, or run its clock off the end. */
static const double LEAST_WORK_PER_ROW_NS = 100;
static const double LEAST_SHARE_OF_WORK = 1e-4;

typedef enum { BYTES, UTF16_LITTLE, UTF16_BIG } text_encoding;

typedef struct {
    const char *path;
    FILE *file;
    text_encoding encoding;
    bool after_return;
    bool at_end;
    size_t lines_ended;
    size_t line_number; /* where `line` starts */
    char line[MAX_LINE_BYTES + 1];
    char separator;
    size_t header_fields;
    size_t places[COLUMNS]; /* each column's field */
} reader;

typedef struct {
    char text[MAX_LINE_BYTES + 1];
    const char *fields[MAX_FIELDS]; /* the first of `count` */
    size_t count;                   /* up to the last that is not empty */
} split_line;

#define refuse(in, status, format, ...)                                                            \
    error_set(status, "%.1000s:%zu: " format, (in)->path, (in)->line_number, __VA_ARGS__)

/* ---- Lines and fields ---------------------------------------------------------------------- */

/* Only ASCII has a meaning in a trace, so the rest of UTF-16 needs no decoding. */
static int next_unit(reader *in)
{
    int first = getc_unlocked(in->file);
    if (in->encoding == BYTES || first == EOF)
        return first;
    int second = getc_unlocked(in->file);
    if (second == EOF)
        return '?';
    int unit = in->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
    return unit < 0x80 ? unit : '?';
}

/* Turns CRLF and CR into LF. */
static int next_character(reader *in)
{
    int character = next_unit(in);
    if (in->after_return && character == '\n')
        character = next_unit(in);
    in->after_return = character == '\r';
    return character == '\r' ? '\n' : character;
}

static void detect_utf16(reader *in)
{
    int first = getc(in->file);
    if (first != 0xFF && first != 0xFE) {
        if (first != EOF)
            ungetc(first, in->file);
        return;
    }
    int second = getc(in->file);
    if (first + second == 0xFF + 0xFE)
        in->encoding = first == 0xFF ? UTF16_LITTLE : UTF16_BIG;
}

/* A line goes on through line breaks in a quoted field. */
static kpick_status read_line(reader *in)
{
    in->line_number = in->lines_ended + 1;
    bool quoted = false, may_quote = true;
    size_t length = 0;
    int character;
    while ((character = next_character(in)) != EOF) {
        in->lines_ended += character == '\n';
        if (character == '\n' && !quoted)
            break;
        if (character == '\0')
            return refuse(in, KPICK_ERROR_INVALID, "%s",
                          "a zero byte; save the trace as CSV text, in UTF-8");
        if (length == MAX_LINE_BYTES)
            return refuse(in, KPICK_ERROR_LIMIT, "%s past the limit of %d bytes",
                          quoted ? "a quote is still open" : "the line goes", MAX_LINE_BYTES);
        in->line[length++] = (char)character;
        if (character == '"' && may_quote)
            quoted = !quoted;
        else if (!quoted && character != ' ')
            may_quote = strchr(SEPARATORS, character) != NULL;
    }
    in->line[length] = '\0';
    in->at_end = character == EOF;
    if (ferror(in->file))
        return error_set(KPICK_ERROR_INVALID, "%.1000s: %s", in->path, strerror(errno));
    if (quoted)
        return refuse(in, KPICK_ERROR_INVALID, "%s", "a quote is never closed");
    if (in->line_number > TRACE_MAX_LINES && (length > 0 || !in->at_end))
        return refuse(in, KPICK_ERROR_LIMIT, "past the limit of %d lines", TRACE_MAX_LINES);
    return KPICK_OK;
}

/* Takes off outer spaces and quotes. */
static const char *trim(char *start, char *end)
{
    while (end > start && strchr(" \t\"", end[-1]))
        end--;
    *end = '\0';
    return start + strspn(start, " \t\"");
}

static void split(const char *line, char separator, split_line *out)
{
    static const char UTF8_MARK[] = "\xEF\xBB\xBF";
    if (strncmp(line, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        line += strlen(UTF8_MARK);
    memcpy(out->text, line, strlen(line) + 1);
    out->count = 0;
    char *start = out->text;
    for (size_t place = 0; start; place++) {
        bool may_quote = start[strspn(start, " ")] == '"', quoted = false;
        char *end = start;
        for (; *end && (quoted || *end != separator); end++)
            quoted ^= may_quote && *end == '"';
        char *next = *end ? end + 1 : NULL;
        const char *field = trim(start, end);
        if (place < MAX_FIELDS)
            out->fields[place] = field;
        if (*field)
            out->count = place + 1;
        start = next;
    }
}

/* ---- The header and rows ------------------------------------------------------------------- */

/* Gives how many columns the line names. */
static size_t find_columns(const split_line *line, size_t places[COLUMNS], const char **repeated)
{
    size_t found = 0;
    for (size_t column = 0; column < COLUMNS; column++) {
        places[column] = SIZE_MAX;
        for (size_t i = 0; i < line->count && i < MAX_FIELDS; i++) {
            if (strcasecmp(line->fields[i], COLUMN_NAMES[column]) != 0)
                continue;
            if (places[column] != SIZE_MAX)
                *repeated = COLUMN_NAMES[column];
            places[column] = i;
        }
        found += places[column] != SIZE_MAX;
    }
    return found;
}

/* Titles and comments may come first. The separator is the one that makes a line the header. */
static kpick_status read_header(reader *in)
{
    size_t most_found = 0, closest_line = 0, missing = 0;
    while (!in->at_end && in->lines_ended < MAX_LINES_TO_HEADER) {
        kpick_status status = read_line(in);
        if (status != KPICK_OK)
            return status;
        for (const char *separator = SEPARATORS; *separator; separator++) {
            split_line line;
            const char *repeated = NULL;
            split(in->line, *separator, &line);
            size_t found = find_columns(&line, in->places, &repeated);
            in->separator = *separator;
            in->header_fields = line.count;
            if (found == COLUMNS && repeated)
                return refuse(in, KPICK_ERROR_INVALID, "two columns are named %s", repeated);
            if (found == COLUMNS)
                return KPICK_OK;
            if (found > most_found) {
                most_found = found;
                closest_line = in->line_number;
                for (missing = 0; missing + 1 < COLUMNS && in->places[missing] != SIZE_MAX;)
                    missing++;
            }
        }
    }
    in->line_number = most_found ? closest_line : 1;
    if (most_found)
        return refuse(in, KPICK_ERROR_INVALID, "the header has no column %s",
                      COLUMN_NAMES[missing]);
    return refuse(in, KPICK_ERROR_INVALID, "%s",
                  "not a trace: no header names the columns wall_ns, cpu_ns and work_ns");
}

/* Takes 500121, 500121.00 and 5,00121E+05, whatever the locale. 500.000 and 500,121 are refused,
 * since the mark may be a decimal point or separate thousands. */
static bool parse_whole_number(const char *text, double *value)
{
    text += *text == '+';
    size_t digits = strspn(text, DIGITS);
    const char *fraction = text + digits + (text[digits] == '.' || text[digits] == ',');
    size_t decimals = strspn(fraction, DIGITS);
    const char *rest = fraction + decimals;
    long exponent = 0;
    if (*rest == 'e' || *rest == 'E') {
        char *end = NULL;
        exponent = strtol(rest + 1, &end, 10);
        if (end == rest + 1 || exponent < -99 || exponent > 99)
            return false;
        rest = end;
    } else if (digits <= 3 && decimals == 3) {
        return false;
    }
    if (digits == 0 || digits + decimals > 40 || *rest)
        return false;

    char plain[64];
    snprintf(plain, sizeof plain, "%.*s%.*se%d", (int)digits, text, (int)decimals, fraction,
             (int)exponent - (int)decimals);
    *value = strtod(plain, NULL);
    return *value == floor(*value);
}

static kpick_status parse_row(const reader *in, const split_line *line, trace_row *row)
{
    if (line->count > in->header_fields)
        return refuse(in, KPICK_ERROR_INVALID, "%zu fields, where the header has %zu", line->count,
                      in->header_fields);
    double values[COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        const char *name = COLUMN_NAMES[column];
        const char *text = in->places[column] < line->count ? line->fields[in->places[column]] : "";
        if (!*text)
            return refuse(in, KPICK_ERROR_INVALID, "%s is missing", name);
        if (!parse_whole_number(text, &values[column]))
            return refuse(in, KPICK_ERROR_INVALID,
                          "%s is \"%.60s\"; write whole nanoseconds, with no sign or thousands "
                          "separator",
                          name, text);
        if (values[column] > MAX_VALUE_NS)
            return refuse(in, KPICK_ERROR_LIMIT, "%s is %.60s, past the limit of one hour", name,
                          text);
    }
    *row = (trace_row){.wall_ns = values[0], .cpu_ns = values[1], .work_ns = values[2]};
    if (row->cpu_ns > row->wall_ns)
        return refuse(in, KPICK_ERROR_INVALID, "cpu_ns (%.0f) is more than wall_ns (%.0f)",
                      row->cpu_ns, row->wall_ns);
    if (row->cpu_ns == 0 && row->work_ns > 0)
        return refuse(in, KPICK_ERROR_INVALID, "work_ns is %.0f, but cpu_ns is 0", row->work_ns);
    return KPICK_OK;
}

/* Files joined end to end repeat the header. */
static bool holds_data(const reader *in, const split_line *line)
{
    size_t places[COLUMNS];
    const char *repeated = NULL;
    /* A spreadsheet's #N/A is no comment. */
    if (line->count == 0 || strncmp(line->fields[0], "# ", 2) == 0)
        return false;
    return find_columns(line, places, &repeated) < COLUMNS ||
           memcmp(places, in->places, sizeof places) != 0;
}

static kpick_status read_rows(reader *in, trace_row **rows, size_t *count)
{
    for (size_t capacity = 0; !in->at_end;) {
        kpick_status status = read_line(in);
        if (status != KPICK_OK)
            return status;
        split_line line;
        split(in->line, in->separator, &line);
        if (!holds_data(in, &line))
            continue;
        if (*count == capacity) {
            capacity = capacity ? 2 * capacity : 1024;
            trace_row *grown = realloc(*rows, capacity * sizeof *grown);
            if (!grown)
                return error_no_memory("reading a trace");
            *rows = grown;
        }
        status = parse_row(in, &line, &(*rows)[*count]);
        if (status != KPICK_OK)
            return status;
        ++*count;
    }
    return KPICK_OK;
}

static kpick_status check_enough_work(const char *path, const trace_row *rows, size_t count)
{
    if (count == 0)
        return error_set(KPICK_ERROR_INVALID, "%.1000s: no rows follow the header", path);
    double wall_ns = 0, work_ns = 0;
    for (size_t i = 0; i < count; i++) {
        wall_ns += rows[i].wall_ns;
        work_ns += rows[i].work_ns;
    }
    double needed_ns = fmax(LEAST_WORK_PER_ROW_NS * (double)count, LEAST_SHARE_OF_WORK * wall_ns);
    if (work_ns >= needed_ns)
        return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID,
                     "%.1000s: too little work to replay: work_ns adds up to %.0f, and must reach "
                     "%.0f a row and %g%% of wall_ns",
                     path, work_ns, LEAST_WORK_PER_ROW_NS, 100 * LEAST_SHARE_OF_WORK);
}

kpick_status trace_load(const char *path, trace *out)
{
    *out = (trace){0};
    reader in = {.path = path, .file = fopen(path, "re")};
    if (!in.file)
        return error_set(KPICK_ERROR_NOT_FOUND, "%.1000s: %s", path, strerror(errno));
    detect_utf16(&in);

    trace_row *rows = NULL;
    size_t count = 0;
    kpick_status status = read_header(&in);
    status = status ? status : read_rows(&in, &rows, &count);
    status = status ? status : check_enough_work(path, rows, count);
    status = status ? status : trace_create(rows, count, out);
    free(rows);
    fclose(in.file);
    return status;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* An errno value, or 0. */
static int write_rows(FILE *file, const trace *recorded)
{
    if (fprintf(file, "%s,%s,%s\n", COLUMN_NAMES[0], COLUMN_NAMES[1], COLUMN_NAMES[2]) < 0)
        return errno;
    for (const trace_row *row = recorded->rows; row < recorded->rows + recorded->count; row++)
        if (fprintf(file, "%.0f,%.0f,%.0f\n", row->wall_ns, row->cpu_ns, row->work_ns) < 0)
            return errno;
    return 0;
}

kpick_status trace_save(const char *path, const trace *recorded)
{
    FILE *file = fopen(path, "we");
    int failure = file ? write_rows(file, recorded) : errno;
    if (file && fclose(file) != 0 && !failure)
        failure = errno;
    if (!failure)
        return KPICK_OK;
    /* Half a trace would pass for a whole one. */
    struct stat about;
    if (file && lstat(path, &about) == 0 && S_ISREG(about.st_mode))
        unlink(path);
    return error_set(KPICK_ERROR_INVALID, "cannot write %.1000s: %s", path, strerror(failure));
}
