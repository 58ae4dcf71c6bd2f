#include "cli/base/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "evidence/decision_json.h"
#include "support/text.h"

enum { MAX_LINE = 8192, STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(12) | JSON_ENSURE_ASCII };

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
    bool written = json_dumpf(value, stream, STYLE) == 0 && fputc('\n', stream) != EOF;
    json_decref(value);
    return written;
}

void print_json(json_t *value)
{
    if (!write_json(stdout, value))
        stdout_errno = errno;
}

void print_json_with_list(json_t *object, const char *field, const json_t *texts)
{
    char *head = json_dumps(object, STYLE);
    json_decref(object);
    if (!head) {
        stdout_errno = ENOMEM;
        return;
    }
    size_t count = json_array_size(texts);
    printf("%.*s,\n  \"%s\": [", (int)(strlen(head) - strlen("\n}")), head, field);
    for (size_t i = 0; i < count; i++)
        printf("%s\n    %s", i ? "," : "", json_string_value(json_array_get(texts, i)));
    if (printf("%s]\n}\n", count ? "\n  " : "") < 0)
        stdout_errno = errno;
    free(head);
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
