#include "cli/tune/insights.h"

#include <string.h>

#include "cli/base/output.h"
#include "cli/base/table.h"
#include "evidence/document.h"
#include "evidence/shares.h"

json_t *insights_shares(json_t *cases)
{
    json_t *times = json_object(), *entry;
    const char *key;
    bool has_memory = times != NULL;
    json_object_foreach(cases, key, entry)
    {
        has_memory =
            has_memory && shares_add(times, text_in(entry, "op"), number_in(entry, "calls"),
                                     number_in(entry, "time_ns"));
    }
    json_t *shares = has_memory ? shares_json(times) : NULL;
    json_decref(times);
    return shares;
}

static void print_shares(json_t *cases)
{
    json_t *shares = insights_shares(cases), *entry;
    const char *key;
    size_t untimed = 0;
    json_object_foreach(cases, key, entry)
    {
        untimed += number_in(entry, "time_ns") == 0;
    }
    if (json_array_size(shares) > 1) {
        static const char *const headings[] = {"op", "time of all calls", "share",
                                               "gain if twice as fast", "at most"};
        text_table table = {.alignment = "lrrrr"};
        table_add_headings(&table, headings);
        for (size_t i = 0; i < json_array_size(shares); i++) {
            const json_t *share = json_array_get(shares, i);
            table_add(&table, "%s", text_in(share, "op"));
            table_add(&table, "%s", duration_text(number_in(share, "time_ns")).text);
            table_add(&table, "%.1f%%", 100 * number_in(share, "share"));
            table_add(&table, "%.2fx", number_in(share, "gain_if_twice_as_fast"));
            double limit = number_in(share, "gain_limit");
            table_add(&table, limit > 0 ? "%.2fx" : "-", limit);
        }
        print_line(COLOUR_NONE, "%s", "");
        table_finish(&table);
        if (untimed > 0)
            print_line(COLOUR_NONE, "These leave out %zu case%s with no time.", untimed,
                       untimed == 1 ? "" : "s");
    }
    json_decref(shares);
}

/* Each kind is shown once, for the first case that has it. */
static void print_warnings(json_t *cases)
{
    json_t *kinds = json_object(), *entry;
    const char *key;
    json_object_foreach(cases, key, entry)
    {
        const json_t *warnings = json_object_get(entry, "warnings");
        for (size_t i = 0; i < json_array_size(warnings); i++) {
            const json_t *warning = json_array_get(warnings, i);
            json_t *more =
                json_object_get(json_object_get(kinds, text_in(warning, "kind")), "more");
            if (more)
                json_integer_set(more, json_integer_value(more) + 1);
            else
                json_object_set_new(kinds, text_in(warning, "kind"),
                                    json_pack("{ss ss si}", "case", key, "text",
                                              text_in(warning, "text"), "more", 0));
        }
    }
    if (json_object_size(kinds) > 0)
        print_line(COLOUR_NONE, "%s", "");
    json_object_foreach(kinds, key, entry)
    {
        char others[48] = "";
        double more = number_in(entry, "more");
        if (more > 0)
            snprintf(others, sizeof others, " (and %.0f more)", more);
        print_line(strcmp(key, "throughput") == 0 ? COLOUR_BAD : COLOUR_NONE, "warning: %s%s: %s",
                   text_in(entry, "case"), others, text_in(entry, "text"));
    }
    json_decref(kinds);
}

void insights_print(json_t *cases)
{
    print_shares(cases);
    print_warnings(cases);
}

/* For a case that failed or was never reached. */
static json_t *stand_in(const tune_request *request, const tune_outcome *outcome, json_t *entry)
{
    json_t *shape = json_object_get(entry, "shape");
    char arch[16];
    snprintf(arch, sizeof arch, "%.*s", (int)strcspn(request->shop.arch, ":"), request->shop.arch);
    return json_pack("{sO sO sO so so ss sn ss ss sO sO s[] s{} s[] sn}", "op",
                     json_object_get(entry, "op"), "shape", shape, "bucket", shape, "arch",
                     json_from_text(arch), "device", json_from_text(outcome->device), "clock",
                     "none", "winner", "verdict", kpick_verdict_name(KPICK_UNDECIDED), "source",
                     kpick_source_name(KPICK_SOURCE_NONE), "calls", json_object_get(entry, "calls"),
                     "failure", json_object_get(entry, "failure"), "impls", "validity", "warnings",
                     "race");
}

kpick_status insights_save(const tune_request *request, const tune_outcome *outcome)
{
    evidence_document document = document_start(fopen(request->evidence, "we"), request->evidence);
    const char *key;
    json_t *entry;
    json_object_foreach(outcome->cases, key, entry)
    {
        if (text_in(entry, "evidence"))
            document_add_line(&document, text_in(entry, "evidence"));
        else
            document_add(&document, stand_in(request, outcome, entry));
        json_object_del(entry, "evidence");
    }
    return document_finish(&document, json_pack("{so}", "shares", insights_shares(outcome->cases)));
}
