#include "cli/base/table.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "cli/base/output.h"
#include "support/text.h"

void table_add(text_table *table, const char *format, ...)
{
    char **cells = reallocarray(table->cells, table->count + 1, sizeof *cells);
    if (!cells) {
        table->starved = true;
        return;
    }
    table->cells = cells;
    va_list values;
    va_start(values, format);
    if (vasprintf(&cells[table->count], format, values) < 0)
        table->starved = true;
    else
        text_make_printable(cells[table->count++]);
    va_end(values);
}

void table_add_headings(text_table *table, const char *const *headings)
{
    for (size_t i = 0; table->alignment[i]; i++)
        table_add(table, "%s", headings[i]);
}

/* Terminal columns: two for a wide character and none for a combining one. The text is UTF-8,
 * whatever the user's locale. On a system without C.UTF-8, each character counts as one. */
static int count_columns(const char *text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    int count = 0;
    for (; *text; text++) {
        if (((unsigned char)*text & 0xC0) == 0x80)
            continue;
        wchar_t character = 0;
        int width = mbtowc(&character, text, strnlen(text, 4)) > 0 ? wcwidth(character) : -1;
        count += width < 0 ? 1 : width;
    }
    uselocale(before);
    return count;
}

static bool print_row(const text_table *table, size_t first, const int *widths)
{
    char *line = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&line, &length);
    if (!stream)
        return false;
    for (size_t column = 0; table->alignment[column] && first + column < table->count; column++) {
        const char *cell = table->cells[first + column];
        int padding = widths[column] - count_columns(cell);
        int before = table->alignment[column] == 'r' ? padding : 0;
        fprintf(stream, "%*s%s%*s", before + 2, "", cell, padding - before, "");
    }
    bool made = fclose(stream) == 0 && line;
    while (made && length > 0 && line[length - 1] == ' ')
        line[--length] = '\0';
    if (made)
        print_line(first == 0 ? COLOUR_BOLD : COLOUR_NONE, "%s", line);
    free(line);
    return made;
}

void table_finish(text_table *table)
{
    size_t columns = strlen(table->alignment);
    int *widths = calloc(columns, sizeof *widths);
    bool whole = widths && !table->starved;
    for (size_t i = 0; whole && i < table->count; i++) {
        int width = count_columns(table->cells[i]);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (size_t first = 0; whole && first < table->count; first += columns)
        whole = print_row(table, first, widths);
    if (!whole)
        complain("out of memory while printing a table");

    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
}
