#include "simulate/trace_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/line_reader.h"

enum { COLUMNS = 3, MAX_FIELDS = 256, MAX_LINES_TO_HEADER = 100 };

static const char *const COLUMN_NAMES[COLUMNS] = {"wall_ns", "cpu_ns", "work_ns"};
static const char SEPARATORS[] = ",;\t|";
static const char DIGITS[] = "0123456789";
static const double MAX_VALUE_NS = 3600e9;

/* With less work than this a replay would crawl through rows, or run its clock off the end. */
static const double LEAST_WORK_PER_ROW_NS = 100;
static const double LEAST_SHARE_OF_WORK = 1e-4;

typedef struct {
    line_reader lines;
    char separator;
    size_t header_fields;
    size_t places[COLUMNS]; /* each column's field */
} reader;

typedef struct {
    char text[MAX_LINE_BYTES + 1];
    const char *fields[MAX_FIELDS]; /* the first of `count` */
    size_t count;                   /* up to the last that is not empty */
} split_line;

#define refuse(in, ...) refuse_line(&(in)->lines, __VA_ARGS__)

/* ---- Fields ------------------------------------------------------------------------------------
 */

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
    while (!in->lines.at_end && in->lines.lines_ended < MAX_LINES_TO_HEADER) {
        kpick_status status = line_reader_next(&in->lines);
        if (status != KPICK_OK)
            return status;
        for (const char *separator = SEPARATORS; *separator; separator++) {
            split_line line;
            const char *repeated = NULL;
            split(in->lines.line, *separator, &line);
            size_t found = find_columns(&line, in->places, &repeated);
            in->separator = *separator;
            in->header_fields = line.count;
            if (found == COLUMNS && repeated)
                return refuse(in, KPICK_ERROR_INVALID, "two columns are named %s", repeated);
            if (found == COLUMNS)
                return KPICK_OK;
            if (found > most_found) {
                most_found = found;
                closest_line = in->lines.line_number;
                for (missing = 0; missing + 1 < COLUMNS && in->places[missing] != SIZE_MAX;)
                    missing++;
            }
        }
    }
    in->lines.line_number = most_found ? closest_line : 1;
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
    if (line->count == 0 || strncmp(line->fields[0], "# ", 2) == 0)
        return false;
    return find_columns(line, places, &repeated) < COLUMNS ||
           memcmp(places, in->places, sizeof places) != 0;
}

static kpick_status read_rows(reader *in, trace_row **rows, size_t *count)
{
    for (size_t capacity = 0; !in->lines.at_end;) {
        kpick_status status = line_reader_next(&in->lines);
        if (status != KPICK_OK)
            return status;
        split_line line;
        split(in->lines.line, in->separator, &line);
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
    reader in = {.lines = {.path = path, .max_lines = TRACE_MAX_LINES}};
    kpick_status status = line_reader_open(&in.lines);
    if (status != KPICK_OK)
        return status;

    trace_row *rows = NULL;
    size_t count = 0;
    status = read_header(&in);
    status = status ? status : read_rows(&in, &rows, &count);
    status = status ? status : check_enough_work(path, rows, count);
    status = status ? status : trace_create(rows, count, out);
    free(rows);
    line_reader_close(&in.lines);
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
