/* A table of public measurements: an xz file with a header, and then numbers between commas. */
#ifndef KPICK_BENCH_TABLES_H
#define KPICK_BENCH_TABLES_H

#include <stddef.h>

typedef struct {
    size_t rows, columns;
    double *cells; /* row by row, for free(); an empty one is 0 */
} number_table;

/* Trouble ends the benchmark with 2. */
number_table table_read(const char *path);

#endif
