#include "cli/explain/explain.h"

/* What is known in one list, and the names of what is not in another. */
static word_list known, unknown;

/* With no name, what is unknown goes unmentioned. */
static void note(bool is_known, const char *name, const char *fact)
{
    if (is_known || name)
        word_list_add(is_known ? &known : &unknown, is_known ? fact : name);
}

/* For a figure that is negative if unknown. */
#define NOTE(figure, name, ...) note((figure) >= 0, name, TEXT(__VA_ARGS__))

static void print_known(const char *topic)
{
    if (*known.text)
        say("  %-9s%s", topic, known.text);
    *known.text = '\0';
}

static void print_validity(const evidence_decision *decision)
{
    const kpick_validity *found = &decision->validity;
    *unknown.text = '\0';
    NOTE(found->first_call_ns, "first call", "first call %s", TIME(found->first_call_ns));
    note(found->flops_per_s >= 0, NULL, rate_text(found->flops_per_s, "FLOP").text);
    note(found->bytes_per_s >= 0, NULL, rate_text(found->bytes_per_s, "B").text);
    note(true, NULL, found->verified ? "verified" : "unverified");
    print_known("winner:");

    note(true, NULL,
         TEXT("%s clock, %s caches", decision->clock, found->flushed ? "flushed" : "warm"));
    NOTE(found->disturbed_share, "disturbance", "%.1f%% of %zu samples disturbed",
         100 * found->disturbed_share, decision->sample_count);
    print_known("timing:");

    NOTE(found->reference_drift, "CPU drift", "CPU drift %.1f%%", 100 * found->reference_drift);
    note(found->throttled_ns >= 0, "CPU quota",
         found->throttled_ns > 0 ? TEXT("held back by a quota for %s", TIME(found->throttled_ns))
                                 : "not held back by a quota");
    NOTE(fmin(found->load, found->cpus), "load", "load %.1f on %.0f CPUs", found->load,
         found->cpus);
    note(found->governor, "governor", found->governor ? TEXT("governor %s", found->governor) : "");
    print_known("host:");

    if (!same(decision->arch, "cpu")) {
        const char *reasons = found->gpu_throttle;
        NOTE(found->gpu_clock_mhz, "GPU clock", "%.0f MHz", found->gpu_clock_mhz);
        NOTE(found->gpu_max_clock_mhz, NULL, "at most %.0f MHz", found->gpu_max_clock_mhz);
        NOTE(found->gpu_temperature_c, "temperature", "%.0f C", found->gpu_temperature_c);
        NOTE(found->gpu_power_w, "power", "%.0f W", found->gpu_power_w);
        note(reasons, "GPU throttling",
             TEXT("throttling: %s", reasons && *reasons ? reasons : "none"));
        print_known("GPU:");
    }
    if (*unknown.text)
        say("  unknown: %s", unknown.text);
}

static void print_impls(const evidence_decision *decision)
{
    enum { MOST_SHOWN = 8 };
    bool is_predicted = decision->source == KPICK_SOURCE_PREDICTED;
    double best_ns =
        is_predicted ? decision->impls[decision->prediction].predicted_ns : decision->estimate_ns;
    text_table table = {.alignment = "lrrrrl"};
    ROW(table, "impl", is_predicted ? "predicted" : "time", "ratio", "samples", "disturbed", "why");
    size_t shown = 0, left_out = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *each = &decision->impls[i];
        bool misbehaved = each->state == KPICK_STATE_FAILED || each->state == KPICK_STATE_REJECTED;
        const char *mark = each->predicted_ns > 0 ? "~" : "";
        double time_ns = *mark ? each->predicted_ns : each->estimate_ns;
        if (each->state == KPICK_STATE_UNSUPPORTED || (shown++ >= MOST_SHOWN && !misbehaved))
            left_out++;
        else
            ROW(table, each->name, TEXT("%s%s", mark, TIME_OR_DASH(time_ns)),
                time_ns > 0 && best_ns > 0 ? TEXT("%s%.2fx", mark, time_ns / best_ns) : "-",
                TEXT("%u", each->samples), TEXT("%u", each->disturbed), each->reason);
    }
    table_finish(&table);
    if (left_out > 0)
        say("  %zu more: behind these, or unsupported", left_out);
}

void print_account(const evidence_decision *decision)
{
    bool has_winner = decision->winner != EVIDENCE_NO_IMPL;
    if (has_winner)
        print_line(COLOUR_BOLD, "%s: \"%s\" wins (%s, %s)%s", TITLE_OF(decision),
                   decision->impls[decision->winner].name, kpick_verdict_name(decision->verdict),
                   kpick_source_name(decision->source),
                   decision->wrong_pick ? ", which is the wrong pick" : "");
    else if (decision->source == KPICK_SOURCE_PREDICTED)
        print_line(COLOUR_BOLD, "%s: \"%s\" is predicted to be fastest (no race)",
                   TITLE_OF(decision), decision->impls[decision->prediction].name);
    else
        print_line(COLOUR_BOLD, "%s: undecided", TITLE_OF(decision));
    if (decision->failure)
        print_line(COLOUR_BAD, "  failed: %s", decision->failure);
    if (decision->impl_count > 0)
        print_impls(decision);
    if (has_winner)
        print_validity(decision);
    for (size_t i = 0; i < decision->warning_count; i++)
        print_line(COLOUR_BAD, "  warning: %s", decision->warnings[i].text);
    print_searches(decision);
}
