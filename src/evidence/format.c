#include "evidence/format.h"

#include <math.h>
#include <string.h>

#define FIELD(holder, name, type)                                                                  \
    {                                                                                              \
#name, FIELD_##type, offsetof(holder, name)                                                \
    }

const stored_field validity_fields[] = {
    FIELD(kpick_validity, disturbed_share, FIGURE),
    FIELD(kpick_validity, winner_drift, FIGURE),
    FIELD(kpick_validity, first_call_ns, FIGURE),
    FIELD(kpick_validity, reference_drift, FIGURE),
    FIELD(kpick_validity, throttled_ns, FIGURE),
    FIELD(kpick_validity, load, FIGURE),
    FIELD(kpick_validity, cpus, FIGURE),
    FIELD(kpick_validity, gpu_clock_mhz, FIGURE),
    FIELD(kpick_validity, gpu_max_clock_mhz, FIGURE),
    FIELD(kpick_validity, gpu_temperature_c, FIGURE),
    FIELD(kpick_validity, gpu_power_w, FIGURE),
    FIELD(kpick_validity, governor, TEXT),
    FIELD(kpick_validity, gpu_throttle, TEXT),
    FIELD(kpick_validity, flops_per_s, FIGURE),
    FIELD(kpick_validity, bytes_per_s, FIGURE),
    FIELD(kpick_validity, most_flops_per_s, FIGURE),
    FIELD(kpick_validity, most_bytes_per_s, FIGURE),
    FIELD(kpick_validity, flushed, FLAG),
    FIELD(kpick_validity, verified, FLAG),
    {0},
};

const stored_field impl_fields[] = {
    FIELD(kpick_impl_evidence, name, TEXT),          FIELD(kpick_impl_evidence, reason, TEXT),
    FIELD(kpick_impl_evidence, estimate_ns, AMOUNT), FIELD(kpick_impl_evidence, failure_code, CODE),
    FIELD(kpick_impl_evidence, trials, COUNT),       FIELD(kpick_impl_evidence, samples, COUNT),
    FIELD(kpick_impl_evidence, disturbed, COUNT),    FIELD(kpick_impl_evidence, impossible, COUNT),
    FIELD(kpick_impl_evidence, declines, COUNT),     FIELD(kpick_impl_evidence, prepare_ns, AMOUNT),
    FIELD(kpick_impl_evidence, release_ns, AMOUNT),  {0},
};

const stored_field rules_fields[] = {
    FIELD(race_rules, fallback, COUNT),
    FIELD(race_rules, fallback_runs_first, FLAG),
    FIELD(race_rules, incumbent, COUNT),
    FIELD(race_rules, times_a_lone_entrant, FLAG),
    FIELD(race_rules, active_trials, COUNT),
    FIELD(race_rules, warmup_trials, COUNT),
    FIELD(race_rules, max_trials, COUNT),
    FIELD(race_rules, budget_ns, AMOUNT),
    FIELD(race_rules, resolution_ns, AMOUNT),
    FIELD(race_rules, ties_within_resolution, FLAG),
    {0},
};

const char *const news_words[] = {
    [TOLD_SAMPLE] = "sample",
    [TOLD_DECLINE] = "declined",
    [TOLD_VOID] = "voided",
    [TOLD_WITHDRAWAL] = "withdrawn",
    [TOLD_SURCHARGE] = "surcharge",
    [TOLD_TO_GO_ON] = "asked",
    NULL,
};

const char *const entrant_state_words[] = {
    [ENTRANT_RACING] = "racing",         [ENTRANT_WINNER] = "winner",
    [ENTRANT_SLOWER] = "slower",         [ENTRANT_TIED] = "tied",
    [ENTRANT_UNRESOLVED] = "unresolved", [ENTRANT_DECLINED] = "declined",
    [ENTRANT_WITHDRAWN] = "withdrawn",   NULL,
};

const char *const race_verdict_words[] = {
    [RACE_UNDECIDED] = "undecided",
    [RACE_CLEAR] = "clear",
    [RACE_TIE] = "tie",
    [RACE_PROVISIONAL] = "provisional",
    NULL,
};

/* 64-bit FNV-1a over a value's bytes, the lowest first. */
static uint64_t mix(uint64_t digest, uint64_t value)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        digest = (digest ^ (value >> shift & 0xFF)) * 0x100000001B3U;
    return digest;
}

/* A file keeps neither the sign of a zero nor what kind of non-number a time was. */
static uint64_t bits_of(double time_ns)
{
    uint64_t bits = 0;
    if (isfinite(time_ns) && time_ns != 0)
        memcpy(&bits, &time_ns, sizeof bits);
    return bits;
}

uint64_t rows_digest(const race_entry *rows, uint32_t count)
{
    uint64_t digest = 0xCBF29CE484222325U;
    for (uint32_t i = 0; i < count; i++) {
        const race_entry *row = &rows[i];
        const uint64_t values[] = {row->news,
                                   row->entrant,
                                   bits_of(row->taken.elapsed_ns),
                                   bits_of(row->taken.stalled_ns),
                                   row->taken.runs,
                                   row->taken.quality,
                                   row->warmup,
                                   row->started,
                                   row->behind};
        for (size_t at = 0; at < sizeof values / sizeof *values; at++)
            digest = mix(digest, values[at]);
    }
    return digest;
}
