#include "cache/shape_log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/entry.h"
#include "cache/file.h"
#include "cache/path.h"
#include "support/error.h"
#include "support/text.h"

struct shape_log {
    const logger *log;
    char *path;
    atomic_bool warned;
    atomic_bool stopped; /* by trouble that will not pass */
};

typedef struct {
    char text[2 * KPICK_MAX_NAME + KPICK_MAX_RANK * 21 + 40];
} shape_line;

static void warn(shape_log *shapes, const char *path, const char *cause)
{
    if (!atomic_exchange(&shapes->warned, true))
        log_message(shapes->log, KPICK_LOG_WARNING, "shape log %s cannot be written: %s", path,
                    cause);
}

kpick_status shape_log_open(const char *path, const logger *log, shape_log **out)
{
    *out = NULL;
    shape_log *shapes = calloc(1, sizeof *shapes);
    int error = shapes ? path_anchor(path, &shapes->path) : ENOMEM;
    if (error == ENOMEM) {
        free(shapes);
        return error_no_memory("opening the shape log");
    }
    shapes->log = log;
    shapes->stopped = error || strcmp(path, "/dev/null") == 0;
    if (error)
        warn(shapes, path, "the working folder is lost");
    *out = shapes;
    return KPICK_OK;
}

void shape_log_close(shape_log *shapes)
{
    if (shapes)
        free(shapes->path);
    free(shapes);
}

static shape_line line_for(const char *op, const int64_t *shape, size_t rank, uint64_t calls)
{
    shape_line line;
    char *end = line.text;
    /* A shapes file may also be split at semicolons and spaces, and hold comments. */
    bool quoted = strpbrk(op, "\",; \t#") || (*op >= '0' && *op <= '9');
    if (quoted)
        *end++ = '"';
    if (text_is_formula(op))
        *end++ = '\'';
    for (size_t i = 0; i < KPICK_MAX_NAME && op[i]; i++) {
        if (op[i] == '"')
            *end++ = '"';
        *end++ = op[i];
    }
    if (quoted)
        *end++ = '"';
    for (size_t i = 0; i < rank && i < KPICK_MAX_RANK; i++)
        end += snprintf(end, sizeof ",-9223372036854775808", ",%" PRId64, shape[i]);
    if (calls)
        end += snprintf(end, sizeof ",calls=18446744073709551615", ",calls=%" PRIu64, calls);
    memcpy(end, "\n", sizeof "\n");
    return line;
}

/* A line that is cut short would read as another shape. Gives the error to report. */
static int take_back(const shared_file *file, off_t start, size_t length, int write_error)
{
    struct stat status;
    bool is_cut = fstat(file->descriptor, &status) == 0 && status.st_size > start &&
                  status.st_size < start + (off_t)length;
    return is_cut && ftruncate(file->descriptor, start) != 0 ? errno : write_error;
}

/* One write to the end of a file is not interleaved with others, so no lock is needed. A line that
 * another process is writing can look unfinished, which costs only a blank line. */
static int append(const shared_file *file, const char *line)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return errno;
    if (status.st_size >= (off_t)SHAPE_LOG_MAX_BYTES)
        return FILE_TOO_LARGE;
    char head[sizeof ENTRY_START - 1];
    if (pread(file->descriptor, head, sizeof head, 0) == sizeof head &&
        memcmp(head, ENTRY_START, sizeof head) == 0)
        return FILE_FOREIGN;
    char last = '\n';
    bool unfinished = status.st_size > 0 &&
                      pread(file->descriptor, &last, 1, status.st_size - 1) == 1 && last != '\n';
    int error = unfinished ? handle_write(file, (text_span){"\n", 1}) : 0;
    if (error)
        return error;
    error = handle_write(file, (text_span){line, strlen(line)});
    return error ? take_back(file, status.st_size + unfinished, strlen(line), error) : 0;
}

void shape_log_add(shape_log *shapes, const char *op, const int64_t *shape, size_t rank,
                   uint64_t calls)
{
    if (shapes->stopped)
        return;
    shared_file file;
    int error = file_open_to_append(&file, shapes->path);
    if (!error) {
        error = append(&file, line_for(op, shape, rank, calls).text);
        handle_close(&file);
    }
    if (error == FILE_TOO_LARGE || error == FILE_FOREIGN) {
        shapes->stopped = true;
        warn(shapes, shapes->path,
             error == FILE_FOREIGN ? "it is a cache" : "it has reached the limit of 16 MiB");
    } else if (error) {
        warn(shapes, shapes->path, file_error_text(error).text);
    }
}
