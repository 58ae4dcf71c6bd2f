#include "cli/base/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "evidence/decision_json.h"
#include "support/text.h"

enum { MAX_LINE = 8192 };

static const char *command_name = "";
static int stdout_errno;

void output_name_command(const char *name)
{
    command_name = name;
}

void complain(const char *format, ...)
{
    char line[MAX_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    text_make_printable(line);
    fprintf(stderr, "kpick%s%s: %s\n", *command_name ? " " : "", command_name, line);
}

bool is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");
    return is_terminal(stdout) && !(refusal && *refusal);
}

void print_line(colour shade, const char *format, ...)
{
    static const char *const codes[] = {
        [COLOUR_BOLD] = "1", [COLOUR_GOOD] = "32", [COLOUR_BAD] = "31"};
    char line[MAX_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    text_make_printable(line);
    if (shade != COLOUR_NONE && wants_colour())
        printf("\033[%sm%s\033[0m\n", codes[shade], line);
    else
        puts(line);
    /* Keeps results and complaints in order when both go to one file. */
    if (fflush(stdout) != 0)
        stdout_errno = errno;
}

json_t *json_from_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value || !text)
        return value;
    char *repaired = strdup(text);
    if (repaired)
        text_make_printable(repaired);
    value = json_string(repaired);
    free(repaired);
    return value;
}

void json_list_add(json_t **list, json_t *item)
{
    *list = list_with(*list, item);
}

bool write_json(FILE *stream, json_t *value)
{
    if (!value) {
        errno = ENOMEM;
        return false;
    }
    size_t style = JSON_INDENT(2) | JSON_REAL_PRECISION(12) | JSON_ENSURE_ASCII;
    bool written = json_dumpf(value, stream, style) == 0 && fputc('\n', stream) != EOF;
    json_decref(value);
    return written;
}

void print_json(json_t *value)
{
    if (!write_json(stdout, value))
        stdout_errno = errno;
}

bool output_finish(void)
{
    if (fflush(stdout) != 0)
        stdout_errno = errno;
    if (!stdout_errno && !ferror(stdout))
        return true;
    complain("cannot write to standard output: %s", strerror(stdout_errno ? stdout_errno : EIO));
    return false;
}
