#include "cli/gpu/spinner.h"

/* args says which entry ran. */
static int run_entry(void *args, const kpick_launch *launch)
{
    spin_timing *entry = *(spin_timing **)args = launch->user;
    return spin_launch(&entry->work, launch->stream);
}

void time_spins(spin_timing *timings, size_t count, kpick_clock clock, uint32_t runs)
{
    kpick_context *context = sealed_context();
    kpick_op *op =
        spinner_make_op(context, "timing", (kpick_policy){.active_trials = runs, .clock = clock});
    for (size_t i = 0; i < count; i++) {
        timings[i] = (spin_timing){timings[i].work, HUGE_VAL, HUGE_VAL, 0};
        add_impl(op, TEXT("%zu", i), run_entry, &timings[i]);
    }
    for (size_t calls = 0; kpick_verdict_of(op, NULL) == KPICK_UNDECIDED; calls++) {
        if (calls == 2 * count * runs)
            give_up_with(KPICK_ERROR_LIMIT,
                         "a race of %u trials each had no verdict after %zu calls", runs, calls);
        spin_timing *ran = NULL;
        uint64_t start_ns = monotonic_ns();
        must(kpick_call(op, NULL, &ran));
        spinner_wait();
        /* The call that collects the last result is no trial. */
        if (ran && ran->runs < runs) {
            ran->runs++;
            ran->call_ns = fmin(ran->call_ns, (double)(monotonic_ns() - start_ns));
        }
    }
    kpick_decision *decision = NULL;
    must(kpick_decision_get(op, NULL, &decision));
    for (size_t i = 0; i < decision->sample_count; i++) {
        const kpick_sample *sample = kpick_decision_sample(decision, i);
        spin_timing *entry = &timings[strtoul(sample->impl, NULL, 10)];
        if (sample->quality != KPICK_SAMPLE_IMPOSSIBLE)
            entry->sample_ns = fmin(entry->sample_ns, sample->elapsed_ns);
    }
    for (size_t i = 0; i < count; i++)
        if (isinf(timings[i].sample_ns))
            give_up_with(KPICK_ERROR_DRIVER,
                         "%u runs of %u iterations gave no possible time by the clock \"%s\"",
                         timings[i].runs, timings[i].work.iterations, decision->clock);
    kpick_decision_destroy(decision);
    kpick_context_destroy(context);
}

spin_cost calibrate_spin(kpick_clock clock)
{
    /* The loop is lengthened only until it stands clear of the launch: a run well within a time
     * slice is often undisturbed, even under load. */
    enum { RUNS = 60, SHORTEST = 2048, LONGEST = 1 << 21, CLEAR_OF_LAUNCH = 4 };
    double launch_ns = HUGE_VAL;
    for (uint32_t iterations = SHORTEST;; iterations *= 4) {
        spin_timing timings[] = {{.work = spin_in_launches(1)},
                                 {.work = spin_in_launches(iterations)}};
        time_spins(timings, 2, clock, RUNS);
        launch_ns = fmin(launch_ns, timings[0].sample_ns);
        if (timings[1].sample_ns > CLEAR_OF_LAUNCH * launch_ns)
            return (spin_cost){launch_ns, (timings[1].sample_ns - launch_ns) / iterations};
        if (iterations == LONGEST)
            give_up_with(KPICK_ERROR_LIMIT,
                         "time hardly grows with work: 1 iteration takes %s, and %d take %s",
                         TIME(launch_ns), LONGEST, TIME(timings[1].sample_ns));
    }
}
