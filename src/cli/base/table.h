/* Aligned tables for standard output. The first row is the heading. */
#ifndef KPICK_CLI_BASE_TABLE_H
#define KPICK_CLI_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* Set `alignment`, and leave the rest zero. */
typedef struct {
    const char *alignment; /* 'l' or 'r' for each column */
    char **cells;
    size_t count;
    bool starved;
} text_table;

/* Cells fill each row in turn. */
void table_add(text_table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills the first row, from one string for each column. */
void table_add_headings(text_table *table, const char *const *headings);

/* Prints the table and frees it. */
void table_finish(text_table *table);

#endif
