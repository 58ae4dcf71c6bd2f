/* Lines of CSV text in UTF-8, with LF, CRLF or CR. */
#ifndef KPICK_SUPPORT_LINE_READER_H
#define KPICK_SUPPORT_LINE_READER_H

#include <stdio.h>

#include "support/error.h"

enum { MAX_LINE_BYTES = 4096 };

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    const char *path;
    size_t max_lines;
    bool has_comments; /* no quote opens after a '#' */
    FILE *file;
    bool after_return;
    bool at_end;
    size_t lines_ended;
    size_t line_number; /* where `line` starts */
    char line[MAX_LINE_BYTES + 1];
} line_reader;

kpick_status line_reader_open(line_reader *in);
void line_reader_close(line_reader *in);

/* Fills `line`, with no byte-order mark. A line goes on through line breaks in a quoted field. */
kpick_status line_reader_next(line_reader *in);

/* As error_set, after the file and line. */
#define refuse_line(in, status, format, ...)                                                       \
    error_set(status, "%.1000s:%zu: " format, (in)->path, (in)->line_number, __VA_ARGS__)

#endif
