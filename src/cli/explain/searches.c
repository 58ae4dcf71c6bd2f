#include "cli/explain/explain.h"

/* After 1, 2, 5, 10, 20, ... points, and after the last. */
static void print_progress(const json_t *steps, size_t points)
{
#define STEP(index, column) json_number_value(json_array_get(json_array_get(steps, index), column))
    size_t count = json_array_size(steps);
    text_table table = {.alignment = "rrr"};
    ROW(table, "points tried", "best time", "ratio");
    for (size_t mark = 1, turn = 0, tried = 0, step = 0; tried < points; turn++) {
        tried = mark < points ? mark : points;
        mark = turn % 3 == 1 ? mark / 2 * 5 : 2 * mark;
        while (step < count && STEP(step, 0) <= (double)tried)
            step++;
        if (step > 0)
            ROW(table, TEXT("%zu", tried), TIME(STEP(step - 1, 1)),
                TEXT("%.2fx", STEP(step - 1, 1) / STEP(count - 1, 1)));
    }
    table_finish(&table);
}

void print_searches(const evidence_decision *decision)
{
    json_t *summaries = searches_summary(decision);
    if (!summaries)
        refuse("there is not enough memory to show the searches");
    FOR_ITEMS (each, summaries) {
        say("  search of \"%s\": %.0f points in %s, with %s of building; %.0f failed, %.0f "
            "crashed or hung, %.0f wrong",
            text_in(each, "space"), number_in(each, "points"), TIME(number_in(each, "spent_ns")),
            TIME(number_in(each, "build_ns")), number_in(each, "failed"),
            number_in(each, "crashed"), number_in(each, "wrong"));

        if (json_array_size(json_object_get(each, "best_ns")) > 0)
            print_progress(json_object_get(each, "best_ns"), (size_t)number_in(each, "points"));
        text_table table = {.alignment = "lrr"};
        ROW(table, "parameter", "mattered", "best value");
        FOR_ITEMS (parameter, json_object_get(each, "parameters"))
            ROW(table, text_in(parameter, "name"),
                TEXT("%.0f%%", 100 * number_in(parameter, "share")),
                json_is_null(json_object_get(parameter, "best"))
                    ? "-"
                    : TEXT("%" PRId64, integer_in(parameter, "best")));
        table_finish(&table);
    }
    json_decref(summaries);
}
