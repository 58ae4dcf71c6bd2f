#include <locale.h>
#include <wchar.h>

#include "cli/base/base.h"

void table_add(text_table *table, const char *const *row)
{
    table->cells = table->cells ? table->cells : json_array();
    for (size_t i = 0; table->alignment[i]; i++) {
        char *cell = TEXT("%s", row[i]);
        text_make_printable(cell);
        json_array_append_new(table->cells, json_string(cell));
    }
}

/* On a terminal: two for a wide character, and none for a combining one. */
static int count_columns(const json_t *cell)
{
    static locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t wide[TEXT_BYTES];
    size_t length = mbstowcs(wide, json_string_value(cell), TEXT_BYTES);
    int count = length == SIZE_MAX ? -1 : wcswidth(wide, length);
    uselocale(before);
    return count < 0 ? (int)json_string_length(cell) : count;
}

void table_finish(text_table *table)
{
    size_t columns = strlen(table->alignment), used = 0;
    int widths[16] = {0};
    char line[LENGTH_OF(widths) * 2 * TEXT_BYTES + 64];
    FOR_ITEMS (cell, table->cells)
        widths[cell_at % columns] = (int)fmax(widths[cell_at % columns], count_columns(cell));
    FOR_ITEMS (cell, table->cells) {
        size_t column = cell_at % columns;
        int padding = widths[column] - count_columns(cell);
        int before = table->alignment[column] == 'r' ? padding : 0;
        used += (size_t)snprintf(line + used, sizeof line - used, "%*s%s%*s", before + 2, "",
                                 json_string_value(cell), padding - before, "");
        if (column + 1 < columns)
            continue;
        while (used > 0 && line[used - 1] == ' ')
            line[--used] = '\0';
        print_line(cell_at < columns ? COLOUR_BOLD : COLOUR_NONE, "%s", line);
        used = 0;
    }
    json_decref(table->cells);
}
