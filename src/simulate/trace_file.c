#include "simulate/trace_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/error.h"

kpick_status trace_load(const char *path, trace *out)
{
    enum { MAX_ROWS = 1 << 20 };
    *out = (trace){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(KPICK_ERROR_NOT_FOUND, "%s: cannot be read", path);
    trace_row *rows = calloc(MAX_ROWS, sizeof *rows);
    size_t count = 0;
    char line[256];
    for (bool header = true; rows && count < MAX_ROWS && fgets(line, sizeof line, file);) {
        char *at = line;
        rows[count].wall_ns = strtod(at, &at);
        rows[count].cpu_ns = strtod(at + 1, &at);
        rows[count].work_ns = strtod(at + 1, &at);
        count += !header;
        header = false;
    }
    fclose(file);
    kpick_status status =
        rows ? trace_create(rows, count, out) : error_no_memory("reading a trace");
    free(rows);
    return status;
}
