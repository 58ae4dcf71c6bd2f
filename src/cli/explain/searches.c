#include "cli/explain/searches.h"

#include "cli/base/output.h"
#include "cli/base/records.h"
#include "cli/base/table.h"
#include "cli/evidence/search.h"
#include "support/text.h"

/* After 1, 2, 5, 10, 20, ... points, and after the last. */
static void print_progress(const json_t *summary)
{
    const json_t *steps = json_object_get(summary, "best_ns");
    size_t points = (size_t)number_in(summary, "points"), count = json_array_size(steps);
    if (count == 0)
        return;
    double final_ns = json_number_value(json_array_get(json_array_get(steps, count - 1), 1));
    text_table table = {.alignment = "rrr"};
    table_add_headings(&table, (const char *const[]){"points tried", "best time", "ratio"});
    for (size_t mark = 1, turn = 0, tried = 0, step = 0; tried < points; turn++) {
        tried = mark < points ? mark : points;
        mark = turn % 3 == 1 ? mark / 2 * 5 : 2 * mark;
        while (step < count &&
               (size_t)json_integer_value(json_array_get(json_array_get(steps, step), 0)) <= tried)
            step++;
        if (step == 0)
            continue;
        double best_ns = json_number_value(json_array_get(json_array_get(steps, step - 1), 1));
        table_add(&table, "%zu", tried);
        table_add(&table, "%s", duration_text(best_ns).text);
        table_add(&table, "%.2fx", best_ns / final_ns);
    }
    table_finish(&table);
}

static void print_parameters(const json_t *parameters)
{
    text_table table = {.alignment = "lrr"};
    table_add_headings(&table, (const char *const[]){"parameter", "mattered", "best value"});
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *each = json_array_get(parameters, i), *best = json_object_get(each, "best");
        table_add(&table, "%s", text_in(each, "name"));
        table_add(&table, "%.0f%%", 100 * number_in(each, "share"));
        table_add(&table, json_is_null(best) ? "-" : "%lld", (long long)json_integer_value(best));
    }
    table_finish(&table);
}

void searches_print(const evidence_decision *decision)
{
    json_t *summaries = searches_summary(decision);
    if (!summaries)
        complain("there is not enough memory to show the searches");
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        const json_t *each = json_array_get(summaries, i);
        print_line(COLOUR_NONE,
                   "  search of \"%s\": %.0f points in %s, with %s of building; %.0f failed, %.0f "
                   "crashed or hung, %.0f wrong",
                   text_in(each, "space"), number_in(each, "points"),
                   duration_text(number_in(each, "spent_ns")).text,
                   duration_text(number_in(each, "build_ns")).text, number_in(each, "failed"),
                   number_in(each, "crashed"), number_in(each, "wrong"));
        print_progress(each);
        print_parameters(json_object_get(each, "parameters"));
    }
    json_decref(summaries);
}
