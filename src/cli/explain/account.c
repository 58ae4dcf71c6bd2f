#include "cli/explain/account.h"

#include <stdarg.h>
#include <string.h>

#include "cli/base/output.h"
#include "cli/base/table.h"
#include "cli/base/values.h"
#include "cli/evidence/operand.h"
#include "cli/evidence/search.h"
#include "cli/explain/searches.h"
#include "evidence/decision_json.h"
#include "measure/validity.h"
#include "support/text.h"

/* What is known in one list, and the names of what is not in another. */
typedef struct {
    word_list known, unknown;
} fact_lists;

/* With no name, what is unknown goes unmentioned. */
__attribute__((format(printf, 4, 5))) static void note(fact_lists *lists, bool is_known,
                                                       const char *name, const char *format, ...)
{
    char fact[128];
    va_list values;
    va_start(values, format);
    vsnprintf(fact, sizeof fact, format, values);
    va_end(values);
    if (is_known)
        word_list_add(&lists->known, fact);
    else if (name)
        word_list_add(&lists->unknown, name);
}

static void print_known(fact_lists *lists, const char *topic)
{
    if (*lists->known.text)
        print_line(COLOUR_NONE, "  %-9s%s", topic, lists->known.text);
    *lists->known.text = '\0';
}

static void note_gpu(fact_lists *lists, const kpick_validity *found)
{
    note(lists, found->gpu_clock_mhz >= 0, "GPU clock", "%.0f MHz", found->gpu_clock_mhz);
    note(lists, found->gpu_max_clock_mhz >= 0, NULL, "at most %.0f MHz", found->gpu_max_clock_mhz);
    note(lists, found->gpu_temperature_c >= 0, "temperature", "%.0f C", found->gpu_temperature_c);
    note(lists, found->gpu_power_w >= 0, "power", "%.0f W", found->gpu_power_w);
    const char *reasons =
        found->gpu_throttle && *found->gpu_throttle ? found->gpu_throttle : "none";
    note(lists, found->gpu_throttle != NULL, "GPU throttling", "throttling: %s", reasons);
}

static void print_validity(const evidence_decision *decision)
{
    const kpick_validity *found = &decision->validity;
    fact_lists lists = {0};
    note(&lists, found->first_call_ns >= 0, "first call", "first call %s",
         duration_text(found->first_call_ns).text);
    note(&lists, found->flops_per_s >= 0, NULL, "%s", rate_text(found->flops_per_s, "FLOP").text);
    note(&lists, found->bytes_per_s >= 0, NULL, "%s", rate_text(found->bytes_per_s, "B").text);
    note(&lists, true, NULL, "%s", found->verified ? "verified" : "unverified");
    print_known(&lists, "winner:");

    note(&lists, true, NULL, "%s clock", decision->clock);
    note(&lists, true, NULL, "%s caches", found->flushed ? "flushed" : "warm");
    note(&lists, found->disturbed_share >= 0, "disturbance", "%.1f%% of %zu samples disturbed",
         100 * found->disturbed_share, decision->sample_count);
    print_known(&lists, "timing:");

    note(&lists, found->reference_drift >= 0, "CPU drift", "CPU drift %.1f%%",
         100 * found->reference_drift);
    note(&lists, found->throttled_ns == 0, NULL, "not held back by a quota");
    if (found->throttled_ns != 0)
        note(&lists, found->throttled_ns > 0, "CPU quota", "held back by a quota for %s",
             duration_text(found->throttled_ns).text);
    note(&lists, found->load >= 0 && found->cpus >= 0, "load", "load %.1f on %.0f CPUs",
         found->load, found->cpus);
    note(&lists, found->governor != NULL, "governor", "governor %s",
         found->governor ? found->governor : "");
    print_known(&lists, "host:");

    if (strcmp(decision->arch, "cpu") != 0)
        note_gpu(&lists, found);
    print_known(&lists, "GPU:");
    if (*lists.unknown.text)
        print_line(COLOUR_NONE, "  unknown: %s", lists.unknown.text);
}

/* A tilde marks what is predicted. */
static void add_time(text_table *table, const evidence_decision *decision,
                     const kpick_impl_evidence *seen)
{
    const char *mark = seen->predicted_ns > 0 ? "~" : "";
    double time_ns = *mark ? seen->predicted_ns : seen->estimate_ns;
    double best_ns = decision->prediction == EVIDENCE_NO_IMPL
                         ? decision->estimate_ns
                         : decision->impls[decision->prediction].predicted_ns;
    table_add(table, "%s%s", mark, time_ns > 0 ? duration_text(time_ns).text : "-");
    if (time_ns > 0 && best_ns > 0)
        table_add(table, "%s%.2fx", mark, time_ns / best_ns);
    else
        table_add(table, "-");
}

static void print_impls(const evidence_decision *decision)
{
    enum { MOST_SHOWN = 8 };
    const char *time = decision->source == KPICK_SOURCE_PREDICTED ? "predicted" : "time";
    const char *const headings[] = {"impl", time, "ratio", "samples", "disturbed", "why"};
    text_table table = {.alignment = "lrrrrl"};
    table_add_headings(&table, headings);
    size_t shown = 0, left_out = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *each = &decision->impls[i];
        bool misbehaved = each->state == KPICK_STATE_FAILED || each->state == KPICK_STATE_REJECTED;
        if (each->state == KPICK_STATE_UNSUPPORTED || (shown++ >= MOST_SHOWN && !misbehaved)) {
            left_out++;
            continue;
        }
        table_add(&table, "%s", each->name);
        add_time(&table, decision, each);
        table_add(&table, "%u", each->samples);
        table_add(&table, "%u", each->disturbed);
        table_add(&table, "%s", each->reason);
    }
    table_finish(&table);
    if (left_out > 0)
        print_line(COLOUR_NONE, "  %zu more: behind these, or unsupported", left_out);
}

void account_print(const evidence_decision *decision)
{
    bool has_winner = decision->winner != EVIDENCE_NO_IMPL;
    if (has_winner)
        print_line(COLOUR_BOLD, "%s: \"%s\" wins (%s, %s)%s", decision_title(decision).text,
                   decision->impls[decision->winner].name, kpick_verdict_name(decision->verdict),
                   kpick_source_name(decision->source),
                   decision->wrong_pick ? ", which is the wrong pick" : "");
    else if (decision->source == KPICK_SOURCE_PREDICTED)
        print_line(COLOUR_BOLD, "%s: \"%s\" is predicted to be fastest (no race)",
                   decision_title(decision).text, decision->impls[decision->prediction].name);
    else
        print_line(COLOUR_BOLD, "%s: undecided", decision_title(decision).text);
    if (decision->failure)
        print_line(COLOUR_BAD, "  failed: %s", decision->failure);
    if (decision->impl_count > 0)
        print_impls(decision);
    if (has_winner)
        print_validity(decision);
    for (size_t i = 0; i < decision->warning_count; i++)
        print_line(COLOUR_BAD, "  warning: %s", decision->warnings[i].text);
    searches_print(decision);
}

json_t *account_json(const evidence_decision *decision)
{
    json_t *impls = json_array(), *warnings = json_array();
    for (size_t i = 0; i < decision->impl_count; i++)
        json_list_add(&impls, impl_json(&decision->impls[i]));
    for (size_t i = 0; i < decision->warning_count; i++)
        json_list_add(&warnings, warning_json(&decision->warnings[i]));
    json_t *account = decision_heading_json(decision);
    if (decision->search_count > 0)
        account = object_with(account, json_pack("{so}", "searches", searches_summary(decision)));
    return object_with(account,
                       json_pack("{ss ss ss? sb so so so}", "device", decision->device, "clock",
                                 decision->clock, "failure", decision->failure, "wrong_pick",
                                 decision->wrong_pick, "impls", impls, "validity",
                                 validity_json(&decision->validity), "warnings", warnings));
}
