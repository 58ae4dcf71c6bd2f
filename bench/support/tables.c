#include "support/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/programs.h"
#include "support/targets.h"

static void add_row(number_table *table, char *line, const char *path)
{
    table->cells =
        realloc(table->cells, (table->rows / 4096 + 1) * 4096 * table->columns * sizeof(double));
    require_that(table->cells != NULL, path, "does not fit in memory");
    double *row = table->cells + table->rows++ * table->columns;
    for (size_t i = 0; i < table->columns; i++) {
        char *cell = strsep(&line, ","), *end = cell;
        row[i] = cell ? strtod(cell, &end) : 0;
        require_that(cell && !*end, path, "has a row that is too short, or is not numbers");
    }
}

number_table table_read(const char *path)
{
    int ends[2];
    require_that(access(path, R_OK) == 0 && pipe(ends) == 0, path, "cannot be read");
    pid_t unpacker = program_start(
        (char *[]){"/usr/bin/env", "xz", "-dc", "--", (char *)path, NULL}, -1, ends[1]);
    close(ends[1]);
    FILE *lines = fdopen(ends[0], "r");
    require_that(lines != NULL, path, "cannot be read");
    number_table table = {0};
    for (char line[1024]; fgets(line, sizeof line, lines);) {
        line[strcspn(line, "\r\n")] = '\0';
        if (*line && table.columns > 0)
            add_row(&table, line, path);
        else if (*line)
            for (char *rest = line; strsep(&rest, ",");)
                table.columns++;
    }
    fclose(lines);
    program_finish(unpacker, "xz");
    require_that(table.rows > 0, path, "has no rows");
    return table;
}
