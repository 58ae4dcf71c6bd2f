/* The outcome: as tables, as JSON, and as an evidence file. */
#include "cli/tune/tune.h"
#include "evidence/writer.h"

static json_t *shares_of(json_t *cases)
{
    json_t *times = json_object();
    FOR_VALUES (entry, cases)
        shares_add(times, text_in(entry, "op"), number_in(entry, "calls"),
                   number_in(entry, "time_ns"));
    json_t *shares = shares_json(times);
    json_decref(times);
    return shares;
}

/* For a case that failed or was never reached. */
static json_t *stand_in(const tune_request *request, const tune_outcome *outcome, json_t *entry)
{
    json_t *shape = json_object_get(entry, "shape");
    const char *arch = TEXT("%.*s", (int)strcspn(request->shop.arch, ":"), request->shop.arch);
    return json_pack("{sO sO sO so so ss sn ss ss sO sO s[] s{} s[] sn}", "op",
                     json_object_get(entry, "op"), "shape", shape, "bucket", shape, "arch",
                     json_from_text(arch), "device", json_string(outcome->device), "clock", "none",
                     "winner", "verdict", kpick_verdict_name(KPICK_UNDECIDED), "source",
                     kpick_source_name(KPICK_SOURCE_NONE), "calls", json_object_get(entry, "calls"),
                     "failure", json_object_get(entry, "failure"), "impls", "validity", "warnings",
                     "race");
}

bool save_evidence(const tune_request *request, const tune_outcome *outcome)
{
    evidence_document document = document_start(fopen(request->evidence, "we"), request->evidence);
    FOR_VALUES (entry, outcome->cases) {
        if (text_in(entry, "evidence"))
            document_add_line(&document, text_in(entry, "evidence"));
        else
            document_add(&document, stand_in(request, outcome, entry));
        json_object_del(entry, "evidence");
    }
    bool is_saved = document_finish(&document, json_pack("{so}", "shares",
                                                         shares_of(outcome->cases))) == KPICK_OK;
    if (!is_saved)
        complain("%s", kpick_last_error());
    return is_saved;
}

#define CASE_CELLS(entry) text_in(entry, "op"), shape_text_in(entry, "shape").text

static void print_cases(json_t *cases)
{
    text_table table = {.alignment = "llr"};
    ROW(table, "op", "shape", "calls");
    FOR_VALUES (entry, cases)
        ROW(table, CASE_CELLS(entry), TEXT("%.10g", number_in(entry, "calls")));
    table_finish(&table);
}

/* Only if it has more than so many cells. */
static void finish_further_table(text_table *table, size_t empty)
{
    if (json_array_size(table->cells) > empty)
        putchar('\n');
    else
        json_array_clear(table->cells);
    table_finish(table);
}

static void print_decisions(json_t *cases, const json_t *crossovers)
{
    text_table table = {.alignment = "lllllr"}, searches = {.alignment = "lllrrr"};
    ROW(table, "op", "shape", "winner", "verdict", "source", "time");
    ROW(searches, "op", "shape", "space", "points tried", "ruled out", "search time");
    FOR_VALUES (entry, cases) {
        const char *winner = text_in(entry, "winner"), *prediction = text_in(entry, "prediction");
        const char *why_not = text_in(entry, "failure") ? "failed" : "unfinished";
        ROW(table, CASE_CELLS(entry), winner ? winner : "-",
            winner ? text_in(entry, "verdict") : why_not,
            prediction ? TEXT("predicted: %s", prediction)
            : winner   ? text_in(entry, "source")
                       : "-",
            TIME_OR_DASH(number_in(entry, "time_ns")));
        FOR_ITEMS (each, json_object_get(entry, "searches"))
            ROW(searches, CASE_CELLS(entry), text_in(each, "space"),
                TEXT("%.0f", number_in(each, "points")), TEXT("%.0f", number_in(each, "ruled_out")),
                TIME(number_in(each, "spent_ns")));
    }
    table_finish(&table);
    if (json_array_size(crossovers) > 0)
        putchar('\n');
    FOR_ITEMS (each, crossovers)
        say("%s: %s is best up to %s, and %s from %s", text_in(each, "op"), text_in(each, "from"),
            shape_text_in(each, "below").text, text_in(each, "to"),
            shape_text_in(each, "above").text);
    finish_further_table(&searches, 6);
}

static void print_shares(json_t *cases, const json_t *shares)
{
    text_table table = {.alignment = "lrrrr"};
    ROW(table, "op", "time of all calls", "share", "gain if twice as fast", "at most");
    FOR_ITEMS (each, shares) {
        double limit = number_in(each, "gain_limit");
        ROW(table, text_in(each, "op"), TIME(number_in(each, "time_ns")),
            TEXT("%.1f%%", 100 * number_in(each, "share")),
            TEXT("%.2fx", number_in(each, "gain_if_twice_as_fast")),
            limit > 0 ? TEXT("%.2fx", limit) : "-");
    }
    finish_further_table(&table, 10);
    size_t untimed = 0;
    FOR_VALUES (entry, cases)
        untimed += number_in(entry, "time_ns") == 0;
    if (untimed > 0 && json_array_size(shares) > 1)
        say("These leave out %zu case%s with no time.", untimed, untimed == 1 ? "" : "s");
}

/* Each kind is shown once, for the first case that has it. */
static void print_warnings(json_t *cases)
{
    json_t *kinds = json_object();
    FOR_VALUES (entry, cases)
        FOR_ITEMS (warning, json_object_get(entry, "warnings")) {
            json_t *first = json_object_get(kinds, text_in(warning, "kind"));
            if (first)
                json_integer_set(json_object_get(first, "more"), integer_in(first, "more") + 1);
            else
                json_object_set_new(kinds, text_in(warning, "kind"),
                                    json_pack("{ss ss si}", "case", KEY_OF(entry), "text",
                                              text_in(warning, "text"), "more", 0));
        }
    if (json_object_size(kinds) > 0)
        putchar('\n');
    FOR_VALUES (first, kinds)
        print_line(same(KEY_OF(first), "throughput") ? COLOUR_BAD : COLOUR_NONE,
                   "warning: %s%s: %s", text_in(first, "case"),
                   integer_in(first, "more")
                       ? TEXT(" (and %" PRId64 " more)", integer_in(first, "more"))
                       : "",
                   text_in(first, "text"));
    json_decref(kinds);
}

static void print_troubles(json_t *cases)
{
    putchar('\n');
    FOR_VALUES (entry, cases) {
        const char *key = KEY_OF(entry), *failure = text_in(entry, "failure");
        FOR_ITEMS (fault, json_object_get(entry, "faults"))
            print_line(COLOUR_BAD, "%s: impl \"%s\" %s: %s", key, text_in(fault, "impl"),
                       text_in(fault, "fault"), text_in(fault, "cause"));
        /* The library's messages start with the case already. */
        if (failure)
            print_line(COLOUR_BAD, "%s%s",
                       strncmp(failure, key, strlen(key)) ? TEXT("%s: ", key) : "", failure);
    }
}

bool report_outcome(const tune_request *request, const tune_outcome *outcome)
{
    json_t *cases = outcome->cases, *crossovers = ranges_conclude(cases),
           *shares = shares_of(cases), *list = json_array();
    json_int_t settled = 0, raced = 0, provisional = 0, unfinished = 0, failed = 0, faults = 0;
    json_int_t elapsed_ns = (json_int_t)(monotonic_ns() - request->start_ns);
    FOR_VALUES (entry, cases) {
        const char *source = text_in(entry, "source");
        faults += (json_int_t)json_array_size(json_object_get(entry, "faults"));
        ++*(text_in(entry, "failure")     ? &failed
            : !source                     ? &unfinished
            : entry_is_provisional(entry) ? &provisional
            : same(source, "raced")       ? &raced
                                          : &settled);
        json_array_append(list, entry);
    }
    if (wants_json) {
        json_t *summary = json_pack("{sI sI sI sI sI sI sI sI}", "settled", settled, "raced", raced,
                                    "provisional", provisional, "unfinished", unfinished, "failed",
                                    failed, "faults", faults, "trials", (json_int_t)outcome->trials,
                                    "elapsed_ns", elapsed_ns);
        print_json(json_pack(
            "{so so so so sO so sO sO so}", "arch", json_from_text(request->shop.arch), "device",
            json_from_text(outcome->device), "cache", json_from_text(request->shop.cache), "tag",
            json_from_text(request->shop.tag), "cases", list, "summary", summary, "shares", shares,
            "crossovers", crossovers, "failure", json_from_text(outcome->failure)));
    } else if (request->dry_run) {
        print_cases(cases);
    } else {
        print_decisions(cases, crossovers);
        print_shares(cases, shares);
        print_warnings(cases);
        if (faults + failed > 0)
            print_troubles(cases);
        putchar('\n');
        print_line(COLOUR_BOLD,
                   "%lld raced, %lld needed no race, %lld provisional, %lld unfinished, %lld "
                   "failed; %" PRIu64 " trials in %s",
                   raced, settled, provisional, unfinished, failed, outcome->trials,
                   TIME(elapsed_ns));
        if (unfinished > 0 && request->shop.cache)
            say("Run again to race the unfinished cases.");
        if (request->ranks > 1)
            say("rank:   %" PRIu64 " of %" PRIu64, request->rank, request->ranks);
        say("device: %s", outcome->device);
        say("cache:  %s", request->shop.cache ? request->shop.cache : "none");
    }
    json_decref(crossovers);
    json_decref(shares);
    json_decref(list);
    return failed + faults == 0;
}
