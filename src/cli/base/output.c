#include "cli/base/base.h"

bool wants_json;
static int stdout_errno;
static uint64_t progress_start_ns, next_progress_ns;

static bool is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !same(getenv("TERM"), "dumb");
}

void print_line(colour shade, const char *format, ...)
{
    static const char *const codes[] = {
        [COLOUR_BOLD] = "1", [COLOUR_GOOD] = "32", [COLOUR_BAD] = "31"};
    char line[8192];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    text_make_printable(line);
    const char *refusal = getenv("NO_COLOR");
    if (shade != COLOUR_NONE && is_terminal(stdout) && !(refusal && *refusal))
        printf("\033[%sm%s\033[0m\n", codes[shade], line);
    else
        puts(line);
    /* Keeps results and complaints in order when both go to one file. */
    if (fflush(stdout) != 0)
        stdout_errno = errno;
}

bool write_json(FILE *stream, json_t *value)
{
    size_t style = JSON_INDENT(2) | JSON_REAL_PRECISION(12) | JSON_ENSURE_ASCII;
    bool written = json_dumpf(value, stream, style) == 0 && fputc('\n', stream) != EOF;
    json_decref(value);
    return written;
}

void print_json(json_t *value)
{
    if (!write_json(stdout, value))
        stdout_errno = errno ? errno : EINVAL;
}

bool close_output(FILE *file, const char *what)
{
    bool is_whole = file && !ferror(file);
    is_whole &= file && fclose(file) == 0;
    if (!is_whole)
        complain("cannot write %s: %s", what, strerror(errno));
    return is_whole;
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

void progress_show(uint64_t done, uint64_t total, const char *unit_and_note)
{
    static const char bar[] = "####################";
    uint64_t now_ns = monotonic_ns();
    if (!progress_start_ns) {
        progress_start_ns = now_ns;
        next_progress_ns = now_ns + (is_terminal(stderr) ? 0 : SECOND_NS);
    }
    if (now_ns < next_progress_ns)
        return;
    /* Lines thin out, so that a long job leaves a short log. */
    double spent_s = (double)(now_ns - progress_start_ns) / 1e9;
    next_progress_ns = now_ns + (uint64_t)(1e9 * (is_terminal(stderr) ? 0.1 : fmin(spent_s, 60)));
    const char *text = TEXT(
        "%" PRIu64 " of %" PRIu64 " %s%s", done, total, unit_and_note,
        done ? TEXT(", about %.0f s left", spent_s * (double)(total - done) / (double)done) : "");
    if (is_terminal(stderr))
        fprintf(stderr, "\r[%-20.*s] %s\033[K", (int)(done * strlen(bar) / total), bar, text);
    else
        fprintf(stderr, "%s\n", text);
}

void progress_end(void)
{
    if (is_terminal(stderr))
        fputs("\r\033[K", stderr);
}
