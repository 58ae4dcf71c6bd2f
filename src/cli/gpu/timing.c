#include "cli/gpu/timing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/base/context.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/text.h"

/* args says which entry ran. */
static int run_entry(void *args, const kpick_launch *launch)
{
    spin_timing *entry = *(spin_timing **)args = launch->user;
    return spin_launch(&entry->work, launch->stream);
}

static kpick_status add_entries(kpick_op *op, spin_timing *timings, size_t count)
{
    kpick_status status = KPICK_OK;
    for (size_t i = 0; status == KPICK_OK && i < count; i++) {
        timings[i] = (spin_timing){timings[i].work, HUGE_VAL, HUGE_VAL, 0};
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        const kpick_impl_desc impl = {
            .struct_size = sizeof impl, .name = name, .run = run_entry, .user = &timings[i]};
        status = kpick_op_add(op, &impl);
    }
    return status;
}

static kpick_status call_until_decided(kpick_op *op, const spinner *on, uint32_t runs)
{
    size_t most_calls = 2 * kpick_op_impl_count(op) * runs;
    for (size_t calls = 0; kpick_verdict_of(op, NULL) == KPICK_UNDECIDED; calls++) {
        if (calls == most_calls)
            return error_set(KPICK_ERROR_LIMIT,
                             "a race of %" PRIu32 " trials each had no verdict after %zu calls",
                             runs, calls);
        spin_timing *ran = NULL;
        uint64_t start_ns = monotonic_ns();
        kpick_status status = kpick_call(op, NULL, &ran);
        status = status ? status : kpick_device_wait(on->device, NULL, on->timeout_ns);
        double call_ns = (double)(monotonic_ns() - start_ns);
        if (status != KPICK_OK)
            return status;
        /* The call that collects the last result is no trial. */
        if (ran && ran->runs < runs) {
            ran->runs++;
            ran->call_ns = fmin(ran->call_ns, call_ns);
        }
    }
    return KPICK_OK;
}

static kpick_status read_samples(const kpick_decision *decision, spin_timing *timings, size_t count)
{
    for (size_t i = 0; i < decision->sample_count; i++) {
        const kpick_sample *sample = kpick_decision_sample(decision, i);
        spin_timing *entry = &timings[strtoul(sample->impl, NULL, 10)];
        if (sample->quality != KPICK_SAMPLE_IMPOSSIBLE)
            entry->sample_ns = fmin(entry->sample_ns, sample->elapsed_ns);
    }
    for (size_t i = 0; i < count; i++)
        if (isinf(timings[i].sample_ns))
            return error_set(KPICK_ERROR_DRIVER,
                             "%" PRIu32 " runs of %" PRIu32
                             " iterations gave no possible time by the clock \"%s\"",
                             timings[i].runs, timings[i].work.iterations, decision->clock);
    return KPICK_OK;
}

kpick_status time_spins(spin_timing *timings, size_t count, kpick_clock clock, uint32_t runs)
{
    const spinner *on = timings[0].work.on;
    const kpick_context_options options = sealed_context_options();
    const kpick_policy policy = {.active_trials = runs, .clock = clock};
    kpick_context *context = NULL;
    kpick_op *op = NULL;
    kpick_decision *decision = NULL;
    kpick_status status = kpick_context_create(&options, &context);
    status = status ? status : spinner_make_op(on, context, "timing", &policy, &op);
    status = status ? status : add_entries(op, timings, count);
    status = status ? status : call_until_decided(op, on, runs);
    status = status ? status : kpick_decision_get(op, NULL, &decision);
    status = status ? status : read_samples(decision, timings, count);
    kpick_decision_destroy(decision);
    kpick_context_destroy(context);
    return status;
}

kpick_status calibrate_spin(const spinner *on, kpick_clock clock, spin_cost *cost)
{
    /* The loop is lengthened only until it stands clear of the launch: a run well within a time
     * slice is often undisturbed, even under load. */
    enum { RUNS = 60, SHORTEST = 2048, LONGEST = 1 << 21, CLEAR_OF_LAUNCH = 4 };
    spin_timing timings[2];
    cost->launch_ns = HUGE_VAL;
    for (uint32_t iterations = SHORTEST; iterations <= LONGEST; iterations *= 4) {
        timings[0].work = spin_in_launches(on, 1);
        timings[1].work = spin_in_launches(on, iterations);
        kpick_status status = time_spins(timings, 2, clock, RUNS);
        if (status != KPICK_OK)
            return status;
        cost->launch_ns = fmin(cost->launch_ns, timings[0].sample_ns);
        cost->iteration_ns = (timings[1].sample_ns - cost->launch_ns) / iterations;
        if (timings[1].sample_ns > CLEAR_OF_LAUNCH * cost->launch_ns)
            return KPICK_OK;
    }
    return error_set(
        KPICK_ERROR_LIMIT, "time hardly grows with work: 1 iteration takes %s, and %d take %s",
        duration_text(cost->launch_ns).text, LONGEST, duration_text(timings[1].sample_ns).text);
}
