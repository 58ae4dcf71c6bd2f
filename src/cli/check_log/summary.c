#include "cli/check_log/log.h"

void summary_add(check_summary *summary, const json_t *listed, json_t *result)
{
    case_status status = status_of(result);
    bool is_flaky = status == CASE_PASS && text_in(result, "flaky");
    summary->counts[status]++;
    summary->failures += is_failure(status);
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

const char *summary_objection(const check_summary *summary, bool is_whole_run)
{
    if (summary->failures > 0)
        return "a case failed, timed out or crashed";
    if (!is_whole_run || summary->counts[CASE_PASS] > summary->left_on_cpu)
        return NULL;
    return summary->left_on_cpu ? "nothing was executed on the GPU" : "nothing was executed";
}

static void print_text(const check_summary *summary, const char *objection)
{
    enum { MOST_SHOWN = 50 };
    size_t count = 0;
    FOR_ITEMS (text, summary->notable) {
        json_t *each = json_loads(json_string_value(text), 0, NULL);
        case_status status = status_of(each);
        const char *cause = text_in(each, status == CASE_PASS ? "flaky" : "error");
        if (status != CASE_EXCLUDED && ++count <= MOST_SHOWN)
            print_line(status == CASE_PASS ? COLOUR_NONE : COLOUR_BAD, "%s: %s %s: %s",
                       status == CASE_PASS ? "flaky" : text_in(each, "status"),
                       text_in(each, "arch"), case_name(each).text,
                       cause ? cause : "no cause was logged");
        json_decref(each);
    }
    if (count > MOST_SHOWN)
        say("and %zu more, which --json lists", count - MOST_SHOWN);
    text_table table = {.alignment = "rrrrrrr"};
    const char *const *names = case_status_names;
    ROW(table, names[0], names[1], names[2], names[3], names[4], names[5], "flaky");
#define COUNT(status) TEXT("%" PRIu64, summary->counts[status])
    ROW(table, COUNT(0), COUNT(1), COUNT(2), COUNT(3), COUNT(4), COUNT(5),
        TEXT("%" PRIu64, summary->flaky));
    table_finish(&table);
    if (objection)
        print_line(COLOUR_BAD, "FAILED: %s", objection);
    else
        print_line(COLOUR_GOOD, "ok: %" PRIu64 " runs of impls matched the reference",
                   summary->impls_passed);
}

/* The notable results are too many to hold as a tree. */
static void print_as_json(const check_summary *summary, const char *objection)
{
    printf("{\"holds\": %s, \"impls_passed\": %" PRIu64 ",\n\"counts\": {",
           objection ? "false" : "true", summary->impls_passed);
    for (size_t i = 0; i < CASE_STATUSES; i++)
        printf("\"%s\": %" PRIu64 ", ", case_status_names[i], summary->counts[i]);
    printf("\"flaky\": %" PRIu64 "},\n\"notable\": [", summary->flaky);
    FOR_ITEMS (text, summary->notable)
        printf("%s\n%s", text_at ? "," : "", json_string_value(text));
    printf("],\n\"cause\": %s}\n", objection ? TEXT("\"%s\"", objection) : "null");
}

exit_status summary_finish(check_summary *summary, bool is_whole_run)
{
    const char *objection = summary_objection(summary, is_whole_run);
    (wants_json ? print_as_json : print_text)(summary, objection);
    json_decref(summary->notable);
    return objection ? EXIT_FAILED : EXIT_HOLDS;
}
