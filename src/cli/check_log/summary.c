#include "cli/check_log/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/base/output.h"
#include "cli/base/table.h"

enum { MAX_LINES_SHOWN = 50 };

case_key case_name(const json_t *listed)
{
    int64_t shape[KPICK_MAX_RANK];
    size_t rank = shape_of(listed, shape);
    return case_key_for(text_in(listed, "op"), shape, rank);
}

void summary_add(check_summary *summary, const json_t *listed, json_t *result)
{
    case_status status = status_of(result);
    bool is_flaky = status == CASE_PASS && text_in(result, "flaky");
    summary->counts[status]++;
    summary->flaky += is_flaky;
    summary->left_on_cpu += status == CASE_PASS && json_object_get(listed, "left_on_cpu");
    summary->impls_passed += (uint64_t)integer_in(result, "impls_passed");
    if (!is_flaky && !is_failure(status) && status != CASE_EXCLUDED)
        return;
    if (!summary->notable)
        summary->notable = json_array();
    json_t *both = json_deep_copy(listed);
    json_object_update(both, result);
    json_object_del(both, "record");
    char *text = json_dumps(both, JSON_ENSURE_ASCII);
    json_array_append_new(summary->notable, json_string_nocheck(text));
    free(text);
    json_decref(both);
}

uint64_t summary_failures(const check_summary *summary)
{
    return summary->counts[CASE_FAIL] + summary->counts[CASE_TIMEOUT] + summary->counts[CASE_CRASH];
}

const char *summary_objection(const check_summary *summary, bool is_whole_run)
{
    if (summary_failures(summary) > 0)
        return "a case failed, timed out or crashed";
    if (!is_whole_run || summary->counts[CASE_PASS] > summary->left_on_cpu)
        return NULL;
    return summary->left_on_cpu ? "nothing was executed on the GPU" : "nothing was executed";
}

static void print_case(const json_t *notable)
{
    case_status status = status_of(notable);
    bool passed = status == CASE_PASS;
    const char *cause = text_in(notable, passed ? "flaky" : "error");
    print_line(passed ? COLOUR_NONE : COLOUR_BAD, "%s: %s %s: %s",
               passed ? "flaky" : case_status_names[status], text_in(notable, "arch"),
               case_name(notable).text, cause ? cause : "no cause was logged");
}

static void print_notable(const json_t *notable)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(notable); i++) {
        json_t *each = json_loads(json_string_value(json_array_get(notable, i)), 0, NULL);
        if (each && status_of(each) != CASE_EXCLUDED && ++count <= MAX_LINES_SHOWN)
            print_case(each);
        json_decref(each);
    }
    if (count > MAX_LINES_SHOWN)
        print_line(COLOUR_NONE, "and %zu more, which --json lists", count - MAX_LINES_SHOWN);
}

static void print_text(const check_summary *summary, const char *objection)
{
    print_notable(summary->notable);
    text_table table = {.alignment = "rrrrrrr"};
    for (size_t i = 0; i < CASE_STATUSES; i++)
        table_add(&table, "%s", case_status_names[i]);
    table_add(&table, "flaky");
    for (size_t i = 0; i < CASE_STATUSES; i++)
        table_add(&table, "%" PRIu64, summary->counts[i]);
    table_add(&table, "%" PRIu64, summary->flaky);
    table_finish(&table);
    if (objection)
        print_line(COLOUR_BAD, "FAILED: %s", objection);
    else
        print_line(COLOUR_GOOD, "ok: %" PRIu64 " runs of impls matched the reference",
                   summary->impls_passed);
}

static json_t *to_json(const check_summary *summary, const char *objection)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < CASE_STATUSES; i++)
        json_object_set_new(counts, case_status_names[i],
                            json_integer((json_int_t)summary->counts[i]));
    json_object_set_new(counts, "flaky", json_integer((json_int_t)summary->flaky));
    return json_pack("{sb so so sI}", "holds", !objection, "cause", json_from_text(objection),
                     "counts", counts, "impls_passed", (json_int_t)summary->impls_passed);
}

void summary_finish(check_summary *summary, const char *objection, bool as_json)
{
    if (as_json)
        print_json_with_list(to_json(summary, objection), "notable", summary->notable);
    else
        print_text(summary, objection);
    json_decref(summary->notable);
}
