#include "measure/validity.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/text.h"

/* Past these, a figure is worth a warning. <kpick/evidence.h> lists them. */
static const double MOST_DISTURBED = 0.2, MOST_DRIFT = 0.1, MOST_FIRST_CALL = 10;
static const double LEAST_FIRST_CALL_NS = 1e6;

static void describe_throttle(assessment *out, unsigned reasons)
{
    snprintf(out->gpu_throttle, sizeof out->gpu_throttle, "%s%s%s",
             reasons & GPU_THROTTLE_POWER ? "power limit, " : "",
             reasons & GPU_THROTTLE_HEAT ? "heat, " : "",
             reasons & GPU_THROTTLE_HARDWARE ? "hardware slowdown, " : "");
    char *last_comma = strrchr(out->gpu_throttle, ',');
    if (last_comma)
        *last_comma = '\0';
    out->validity.gpu_throttle = out->gpu_throttle;
}

void assessment_start(assessment *out, const race_conditions *conditions)
{
    const double unknown = KPICK_UNKNOWN;
    const race_conditions none = {unknown, unknown, unknown, unknown, GPU_STATE_UNKNOWN, ""};
    const race_conditions *seen = conditions ? conditions : &none;
    out->warning_count = 0;
    memcpy(out->governor, seen->governor, sizeof out->governor);
    out->validity = (kpick_validity){
        .disturbed_share = unknown,
        .winner_drift = unknown,
        .first_call_ns = unknown,
        .reference_drift = seen->reference_drift,
        .throttled_ns = seen->throttled_ns,
        .load = seen->load,
        .cpus = seen->cpus,
        .gpu_clock_mhz = seen->gpu.clock_mhz,
        .gpu_max_clock_mhz = seen->gpu.max_clock_mhz,
        .gpu_temperature_c = seen->gpu.temperature_c,
        .gpu_power_w = seen->gpu.power_w,
        .governor = *out->governor ? out->governor : NULL,
        .flops_per_s = unknown,
        .bytes_per_s = unknown,
        .most_flops_per_s = unknown,
        .most_bytes_per_s = unknown,
    };
    if (seen->gpu.throttle & GPU_THROTTLE_KNOWN)
        describe_throttle(out, seen->gpu.throttle);
}

static bool is_usable(const race_entry *entry, uint32_t entrant)
{
    return entry->news == TOLD_SAMPLE && entry->entrant == entrant && !entry->warmup &&
           entry->taken.quality != SAMPLE_IMPOSSIBLE;
}

/* Compares the best of each half, which stalls cannot move, once the impl has warmed up. */
static double drift_of(const race_entry *history, uint32_t count, uint32_t entrant)
{
    enum { COLD_SAMPLES = 4, LEAST_IN_HALF = 8 };
    uint32_t samples = 0, seen = 0;
    for (uint32_t i = 0; i < count; i++)
        samples += is_usable(&history[i], entrant);
    if (samples < COLD_SAMPLES + 2 * LEAST_IN_HALF)
        return KPICK_UNKNOWN;
    double best_ns[2] = {HUGE_VAL, HUGE_VAL};
    for (uint32_t i = 0; i < count; i++) {
        if (!is_usable(&history[i], entrant) || seen++ < COLD_SAMPLES)
            continue;
        double *best = &best_ns[2 * seen > samples + COLD_SAMPLES];
        *best = fmin(*best, sample_cost(history[i].taken));
    }
    double least_ns = fmin(best_ns[0], best_ns[1]);
    return least_ns > 0 ? fmax(best_ns[0], best_ns[1]) / least_ns - 1 : KPICK_UNKNOWN;
}

void assessment_add_samples(assessment *out, const race_entry *history, uint32_t count,
                            uint32_t winner)
{
    double clean = 0, stalled = 0;
    for (uint32_t i = 0; i < count; i++) {
        clean += history[i].taken.quality == SAMPLE_CLEAN;
        stalled += history[i].taken.quality == SAMPLE_STALLED;
    }
    if (clean + stalled > 0)
        out->validity.disturbed_share = stalled / (clean + stalled);
    out->validity.winner_drift = drift_of(history, count, winner);
}

void assessment_add_work(assessment *out, double flops, double bytes, double time_ns,
                         work_ceiling ceiling)
{
    kpick_validity *found = &out->validity;
    found->flops_per_s = flops > 0 ? flops / time_ns * 1e9 : KPICK_UNKNOWN;
    found->bytes_per_s = bytes > 0 ? bytes / time_ns * 1e9 : KPICK_UNKNOWN;
    found->most_flops_per_s = ceiling.flops_per_s;
    found->most_bytes_per_s = ceiling.bytes_per_s;
}

__attribute__((format(printf, 3, 4))) static void warn(assessment *out, const char *kind,
                                                       const char *format, ...)
{
    if (out->warning_count == MAX_WARNINGS)
        return;
    char *text = out->texts[out->warning_count];
    va_list values;
    va_start(values, format);
    vsnprintf(text, MAX_WARNING_TEXT, format, values);
    va_end(values);
    out->warnings[out->warning_count++] = (kpick_warning){kind, text};
}

static void warn_of_throughput(assessment *out)
{
    const kpick_validity *found = &out->validity;
    bool by_flops = found->flops_per_s > found->most_flops_per_s;
    if (!by_flops && found->bytes_per_s <= found->most_bytes_per_s)
        return;
    const char *unit = by_flops ? "FLOP" : "B";
    warn(out, "throughput",
         "%s is more than the device can do (at most %s): the work was probably skipped",
         rate_text(by_flops ? found->flops_per_s : found->bytes_per_s, unit).text,
         rate_text(by_flops ? found->most_flops_per_s : found->most_bytes_per_s, unit).text);
}

void assessment_warn(assessment *out)
{
    const kpick_validity *found = &out->validity;
    warn_of_throughput(out);
    if (found->disturbed_share > MOST_DISTURBED)
        warn(out, "disturbed", "in %.0f%% of the samples the thread was kept off the CPU",
             100 * found->disturbed_share);
    if (found->reference_drift > MOST_DRIFT)
        warn(out, "drift", "a fixed workload's time moved by %.0f%%: the CPU's speed was changing",
             100 * found->reference_drift);
    else if (found->winner_drift > MOST_DRIFT)
        warn(out, "drift",
             "the winner's best time moved by %.0f%% during the race: the device's speed was "
             "changing, or it is shared",
             100 * found->winner_drift);
    if (found->throttled_ns > 0)
        warn(out, "throttled", "a CPU quota held the process back for %s",
             duration_text(found->throttled_ns).text);
    if (found->cpus > 0 && found->load > found->cpus)
        warn(out, "load", "the load was %.1f on %.0f CPUs", found->load, found->cpus);
    if (found->governor && strcmp(found->governor, "performance") != 0)
        warn(out, "governor", "the CPU's governor is \"%s\", so its speed may vary with the load",
             found->governor);
    if (found->gpu_throttle && *found->gpu_throttle)
        warn(out, "gpu_throttled", "the GPU's clock was held down: %s", found->gpu_throttle);
}

void assessment_warn_of_first_call(assessment *out, const char *whose, double first_ns,
                                   double steady_ns)
{
    if (steady_ns > 0 && first_ns > MOST_FIRST_CALL * steady_ns && first_ns > LEAST_FIRST_CALL_NS)
        warn(out, "first_call", "%s first call took %s, and later ones %s", whose,
             duration_text(first_ns).text, duration_text(steady_ns).text);
}

void assessment_warn_of_decision(assessment *out, const kpick_decision *made)
{
    assessment_warn_of_first_call(out, "the winner's", out->validity.first_call_ns,
                                  made->estimate_ns);
    if (made->below_floor)
        warn(out, "below_floor", "the winner and a rival take under %s, too short to rank here",
             duration_text(made->floor_ns).text);
    if (made->verdict == KPICK_PROVISIONAL)
        warn(out, "provisional", "the winner is only the best guess: no race has settled it");
    if (!out->validity.verified)
        warn(out, "unverified", "the winner's output was not checked against a reference");
}
