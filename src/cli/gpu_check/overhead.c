/* The host's time for a locked-in launch, against the same launch without kpick. */
#include "cli/gpu_check/checks.h"

/* A batch is short enough that no driver's queue fills and makes a launch wait. */
enum { BATCH = 50, ROUNDS = 40, MOST_RACES = 10, SLOW_ITERATIONS = 20000 };

/* Room for making the device current, but not for a wait. */
static const double MOST_RATIO = 1.25, ALLOWANCE_NS = 500;

static kpick_plan *lock_in(spin_work *fast, spin_work *slow)
{
    kpick_op *op = spinner_make_op(bench.context, "overhead", (kpick_policy){0});
    add_impl(op, "fast", spin_impl_run, fast);
    add_impl(op, "slow", spin_impl_run, slow);
    /* A provisional verdict would go on racing. */
    for (int races = 0;
         kpick_verdict_of(op, NULL) != KPICK_CLEAR || !same(kpick_winner(op, NULL), "fast");
         races++) {
        if (races == MOST_RACES)
            give_up_with(KPICK_ERROR_LIMIT, "1 iteration against %d ended with \"%s\", %s",
                         SLOW_ITERATIONS, kpick_winner(op, NULL),
                         kpick_verdict_name(kpick_verdict_of(op, NULL)));
        must(kpick_tune(op, NULL, NULL));
    }
    kpick_plan *plan = NULL;
    must(kpick_plan_get(op, NULL, &plan));
    return plan;
}

/* Through the plan, or bare if that is NULL. */
static double time_launch(const application *app, kpick_plan *plan, const spin_work *work)
{
    void *stream = app->begin(false);
    uint64_t start_ns = monotonic_ns();
    for (int i = 0; i < BATCH; i++)
        plan ? must(kpick_plan_call_on(plan, NULL, stream))
             : must_drive("a bare launch", spin_launch(work, stream));
    double launch_ns = (double)(monotonic_ns() - start_ns) / BATCH;
    app->end();
    app->run();
    return launch_ns;
}

void check_overhead(void)
{
    bench_load_spinner();
    worker_step("locking in the spin kernel");
    spin_work fast = spin_in_launches(1), slow = spin_in_launches(SLOW_ITERATIONS);
    const application *app = bench_application();
    kpick_plan *plan = lock_in(&fast, &slow);
    double bare_ns = HUGE_VAL, locked_ns = HUGE_VAL;
    worker_step("timing launches");
    for (int round = 0; round < ROUNDS; round++) {
        bare_ns = fmin(bare_ns, time_launch(app, NULL, &fast));
        locked_ns = fmin(locked_ns, time_launch(app, plan, &fast));
    }
    double limit_ns = MOST_RATIO * bare_ns + ALLOWANCE_NS;
    add_finding(PASSED_IF(locked_ns <= limit_ns), "one launch",
                FIGURES({"locked_in_ns", locked_ns}, {"bare_ns", bare_ns}, {"limit_ns", limit_ns}),
                "locked in %s, bare %s, limit %s", TIME(locked_ns), TIME(bare_ns), TIME(limit_ns));
}
