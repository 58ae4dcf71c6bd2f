#include "cli/tune/report.h"

#include <inttypes.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/table.h"
#include "cli/tune/insights.h"
#include "cli/tune/ranges.h"
#include "support/monotonic.h"

typedef struct {
    size_t settled, raced, provisional, unfinished, failed, faults;
    uint64_t elapsed_ns;
} totals;

static totals add_up(const tune_request *request, json_t *cases)
{
    totals sum = {.elapsed_ns = monotonic_ns() - request->start_ns};
    const char *key;
    json_t *entry;
    json_object_foreach(cases, key, entry)
    {
        const char *source = text_in(entry, "source");
        sum.faults += json_array_size(json_object_get(entry, "faults"));
        if (text_in(entry, "failure"))
            sum.failed++;
        else if (!source)
            sum.unfinished++;
        else if (entry_is_provisional(entry))
            sum.provisional++;
        else if (strcmp(source, kpick_source_name(KPICK_SOURCE_RACED)) == 0)
            sum.raced++;
        else
            sum.settled++;
    }
    return sum;
}

static void print_as_json(const tune_request *request, const tune_outcome *outcome, totals sum,
                          json_t *crossovers)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach(outcome->cases, key, entry)
    {
        json_list_add(&list, json_incref(entry));
    }
    json_t *summary =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "settled", (json_int_t)sum.settled,
                  "raced", (json_int_t)sum.raced, "provisional", (json_int_t)sum.provisional,
                  "unfinished", (json_int_t)sum.unfinished, "failed", (json_int_t)sum.failed,
                  "faults", (json_int_t)sum.faults, "trials", (json_int_t)outcome->trials,
                  "elapsed_ns", (json_int_t)sum.elapsed_ns);
    print_json(json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:O, s:o}", "arch", json_from_text(request->shop.arch),
        "device", json_from_text(outcome->device), "cache", json_from_text(request->shop.cache),
        "tag", json_from_text(request->shop.tag), "cases", list, "summary", summary, "shares",
        insights_shares(outcome->cases), "crossovers", crossovers, "failure",
        json_from_text(*outcome->failure ? outcome->failure : NULL)));
}

static void start_row(text_table *table, const json_t *entry)
{
    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(entry, shape);
    table_add(table, "%s", text_in(entry, "op"));
    table_add(table, "%s", shape_text(shape, rank).text);
}

static void print_cases(json_t *cases)
{
    text_table table = {.alignment = "llr"};
    table_add_headings(&table, (const char *const[]){"op", "shape", "calls"});
    const char *key;
    json_t *entry;
    json_object_foreach(cases, key, entry)
    {
        start_row(&table, entry);
        table_add(&table, "%.10g", number_in(entry, "calls"));
    }
    table_finish(&table);
}

static void print_decisions(json_t *cases)
{
    text_table table = {.alignment = "lllllr"};
    table_add_headings(&table,
                       (const char *const[]){"op", "shape", "winner", "verdict", "source", "time"});
    const char *key;
    json_t *entry;
    json_object_foreach(cases, key, entry)
    {
        const char *winner = text_in(entry, "winner");
        const char *why_not = text_in(entry, "failure") ? "failed" : "unfinished";
        double time_ns = number_in(entry, "time_ns");
        start_row(&table, entry);
        table_add(&table, "%s", winner ? winner : "-");
        table_add(&table, "%s", winner ? text_in(entry, "verdict") : why_not);
        if (text_in(entry, "prediction"))
            table_add(&table, "predicted: %s", text_in(entry, "prediction"));
        else
            table_add(&table, "%s", winner ? text_in(entry, "source") : "-");
        table_add(&table, "%s", time_ns > 0 ? duration_text(time_ns).text : "-");
    }
    table_finish(&table);
}

static void print_searches(json_t *cases)
{
    text_table table = {.alignment = "lllrrr"};
    const char *key;
    json_t *entry;
    json_object_foreach(cases, key, entry)
    {
        const json_t *searches = json_object_get(entry, "searches");
        for (size_t i = 0; i < json_array_size(searches); i++) {
            const json_t *each = json_array_get(searches, i);
            if (table.count == 0)
                table_add_headings(&table,
                                   (const char *const[]){"op", "shape", "space", "points tried",
                                                         "ruled out", "search time"});
            start_row(&table, entry);
            table_add(&table, "%s", text_in(each, "space"));
            table_add(&table, "%.0f", number_in(each, "points"));
            table_add(&table, "%.0f", number_in(each, "ruled_out"));
            table_add(&table, "%s", duration_text(number_in(each, "spent_ns")).text);
        }
    }
    if (table.count == 0)
        return;
    print_line(COLOUR_NONE, "%s", "");
    table_finish(&table);
}

static void print_troubles(json_t *cases)
{
    const char *key;
    json_t *entry;
    json_object_foreach(cases, key, entry)
    {
        const json_t *faults = json_object_get(entry, "faults");
        for (size_t i = 0; i < json_array_size(faults); i++) {
            const json_t *fault = json_array_get(faults, i);
            print_line(COLOUR_BAD, "%s: impl \"%s\" %s: %s", key, text_in(fault, "impl"),
                       text_in(fault, "fault"), text_in(fault, "cause"));
        }
        /* The library's messages start with the case already. */
        const char *failure = text_in(entry, "failure");
        if (failure && strncmp(failure, key, strlen(key)) == 0)
            print_line(COLOUR_BAD, "%s", failure);
        else if (failure)
            print_line(COLOUR_BAD, "%s: %s", key, failure);
    }
}

static shape_string shape_in(const json_t *holder, const char *field)
{
    int64_t shape[KPICK_MAX_RANK];
    const json_t *list = json_object_get(holder, field);
    for (size_t i = 0; i < json_array_size(list); i++)
        shape[i] = json_integer_value(json_array_get(list, i));
    return shape_text(shape, json_array_size(list));
}

static void print_as_text(const tune_request *request, const tune_outcome *outcome, totals sum,
                          const json_t *crossovers)
{
    print_decisions(outcome->cases);
    for (size_t i = 0; i < json_array_size(crossovers); i++) {
        const json_t *each = json_array_get(crossovers, i);
        if (i == 0)
            print_line(COLOUR_NONE, "%s", "");
        print_line(COLOUR_NONE, "%s: %s is best up to %s, and %s from %s", text_in(each, "op"),
                   text_in(each, "from"), shape_in(each, "below").text, text_in(each, "to"),
                   shape_in(each, "above").text);
    }
    print_searches(outcome->cases);
    insights_print(outcome->cases);
    if (sum.faults + sum.failed > 0)
        print_line(COLOUR_NONE, "%s", "");
    print_troubles(outcome->cases);
    print_line(COLOUR_NONE, "%s", "");
    print_line(COLOUR_BOLD,
               "%zu raced, %zu needed no race, %zu provisional, %zu unfinished, %zu failed; "
               "%" PRIu64 " trials in %s",
               sum.raced, sum.settled, sum.provisional, sum.unfinished, sum.failed, outcome->trials,
               duration_text((double)sum.elapsed_ns).text);
    if (sum.unfinished > 0 && request->shop.cache)
        print_line(COLOUR_NONE, "Run again to race the unfinished cases.");
    if (request->ranks > 1)
        print_line(COLOUR_NONE, "rank:   %" PRIu64 " of %" PRIu64, request->rank, request->ranks);
    print_line(COLOUR_NONE, "device: %s", outcome->device);
    print_line(COLOUR_NONE, "cache:  %s", request->shop.cache ? request->shop.cache : "none");
}

bool report_outcome(const tune_request *request, const tune_outcome *outcome)
{
    totals sum = add_up(request, outcome->cases);
    json_t *crossovers = ranges_conclude(outcome->cases);
    if (request->json)
        print_as_json(request, outcome, sum, crossovers);
    else if (request->dry_run)
        print_cases(outcome->cases);
    else
        print_as_text(request, outcome, sum, crossovers);
    json_decref(crossovers);
    return sum.failed + sum.faults == 0;
}
