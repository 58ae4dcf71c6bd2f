/* One line of a shapes file, or the value of --shape: an optional op, then integers. */
#ifndef KPICK_CLI_BASE_SHAPE_LINE_H
#define KPICK_CLI_BASE_SHAPE_LINE_H

#include <kpick/kpick.h>

#include "cli/base/command.h"

typedef struct {
    char words[KPICK_MAX_RANK + 2][KPICK_MAX_NAME + 1]; /* the op, or a header's first names */
    size_t word_count;
    int64_t shape[KPICK_MAX_RANK];
    size_t rank;                  /* 0 if there are two words or more */
    int64_t last[KPICK_MAX_RANK]; /* of a range such as 1..512; else the same as in `shape` */
    int64_t calls;                /* from calls=N, else 1 */
    size_t empty_fields;          /* before the first that is not */
} shape_line;

/* The message of a failure names no file or line. */
kpick_status shape_line_parse(const char *text, shape_line *out);

/* Into a shape_line: integers alone. */
option_reader read_shape;

#endif
