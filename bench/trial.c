/* What kpick adds to a call that is a trial: the time of whole races, from the first trial to the
 * decision, less the time inside their impls, over the number of trials. */
#include <stdio.h>

#include "cli/load/loop.h"
#include "support/monotonic.h"
#include "support/targets.h"

enum { ROUNDS = 51, TRIALS_IN_ROUND = 200, MOST_IMPLS = 16 };

/* Long enough that kpick_tune times single runs, so that no batch shares a trial's cost. */
static const double FASTEST_IMPL_NS = 10000;

static const struct {
    const char *name;
    size_t impls;
    double step; /* each impl's cost over the one before, as a share of the first's */
} fields[] = {
    {"2 impls, 10x apart", 2, 9},
    {"2 impls, 1.2x apart", 2, 0.2},
    {"2 impls, equal", 2, 0},
    {"16 impls, 5% apart", MOST_IMPLS, 0.05},
};
enum { FIELDS = sizeof fields / sizeof *fields };
/* Trials in a row share a check for stalls. After a sleep the whole counter must be read. */
enum { STARTUP, IN_A_ROW, AFTER_WORK, AFTER_SLEEP, MODES };
static const char *const mode_names[MODES] = {"startup", "live, in a row", "live, after work",
                                              "live, after a sleep"};

static uint64_t iterations[FIELDS][MOST_IMPLS];
static uint64_t inside_impls_ns;
static size_t sample_count, samples_with_evidence;

static int work(void *args, const kpick_launch *launch)
{
    (void)args;
    uint64_t start_ns = monotonic_ns();
    loop_run(*(const uint64_t *)launch->user);
    inside_impls_ns += monotonic_ns() - start_ns;
    return 0;
}

/* For each direct call of an impl: what falls outside its own timing. */
static double time_outside_impl(bool reads_clock)
{
    int (*volatile impl)(void *, const kpick_launch *) = work;
    kpick_launch launch = {.user = &iterations[0][0]};
    inside_impls_ns = 0;
    uint64_t start_ns = monotonic_ns();
    for (int i = 0; i < TRIALS_IN_ROUND; i++) {
        if (reads_clock)
            monotonic_ns();
        impl(NULL, &launch);
        if (reads_clock)
            monotonic_ns();
    }
    return (double)(monotonic_ns() - start_ns - inside_impls_ns) / TRIALS_IN_ROUND;
}

static kpick_op *make_op(kpick_context *context, int mode, int field)
{
    char name[64];
    snprintf(name, sizeof name, "op %d %d", mode, field);
    kpick_op *op;
    require(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .rank = 1}, &op));
    for (size_t i = 0; i < fields[field].impls; i++) {
        snprintf(name, sizeof name, "impl %zu", i);
        require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = work,
                                                    .user = &iterations[field][i]}));
    }
    return op;
}

static size_t count_trials(kpick_op *op, int64_t shape)
{
    kpick_decision *decision;
    require(kpick_decision_get(op, &shape, &decision));
    size_t trials = 0;
    for (size_t i = 0; i < decision->impl_count; i++)
        trials += kpick_decision_impl(decision, i)->trials;
    sample_count += decision->sample_count;
    for (size_t i = 0; i < decision->sample_count; i++)
        samples_with_evidence +=
            kpick_decision_sample(decision, i)->quality != KPICK_SAMPLE_UNCHECKED;
    kpick_decision_destroy(decision);
    return trials;
}

static double time_outside_trial(kpick_op *op, int mode)
{
    size_t trials = 0;
    uint64_t whole_ns = 0;
    inside_impls_ns = 0;
    while (trials < TRIALS_IN_ROUND) {
        /* Else live calls would predict the shape. */
        int64_t shape = 1 + (int64_t)kpick_op_shape_count(op);
        kpick_plan *plan;
        require(kpick_plan_get(op, &shape, &plan));
        require(kpick_rerace(op, &shape));
        do {
            if (mode == AFTER_WORK)
                loop_run(iterations[0][0]);
            if (mode == AFTER_SLEEP)
                nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
            uint64_t start_ns = monotonic_ns();
            require(mode == STARTUP ? kpick_tune(op, &shape, NULL) : kpick_call(op, &shape, NULL));
            whole_ns += monotonic_ns() - start_ns;
        } while (!kpick_winner(op, &shape));
        trials += count_trials(op, shape);
    }
    return (double)(whole_ns - inside_impls_ns) / (double)trials;
}

static void print_row(const char *mode, const char *field, const double *added_ns,
                      const double *clock_ns, target wanted)
{
    spread cost = spread_of(added_ns, ROUNDS), ratio = spread_of_ratios(added_ns, clock_ns, ROUNDS);
    figure(ratio, "x two clock reads", no_target(), "%s, %s, ratio", mode, field);
    printf("%-20s %-20s %6.0f %6.0f to %4.0f %6.1fx  %s\n", mode, field, cost.median, cost.low,
           cost.high, ratio.median, figure(cost, "ns", wanted, "%s, %s", mode, field));
}

int main(void)
{
    static double clock_ns[ROUNDS], added_ns[MODES][FIELDS][ROUNDS];
    kpick_context *context;
    kpick_op *ops[MODES][FIELDS];
    require(kpick_context_create(NULL, &context));
    double fastest = FASTEST_IMPL_NS / loop_iteration_ns();
    for (int field = 0; field < FIELDS; field++) {
        for (size_t i = 0; i < fields[field].impls; i++)
            iterations[field][i] = (uint64_t)(fastest * (1 + fields[field].step * (double)i));
        for (int mode = 0; mode < MODES; mode++)
            ops[mode][field] = make_op(context, mode, field);
    }

    for (int round = 0; round < ROUNDS; round++) {
        double own_ns = time_outside_impl(false);
        clock_ns[round] = time_outside_impl(true) - own_ns;
        for (int field = 0; field < FIELDS; field++)
            for (int mode = 0; mode < MODES; mode++)
                added_ns[mode][field][round] = time_outside_trial(ops[mode][field], mode) - own_ns;
    }
    kpick_context_destroy(context);

    printf("What a trial adds, over whole races: medians of %d rounds; at most 2,000 ns\n", ROUNDS);
    printf("%-41s %6s %14s %7s\n", "", "ns", "quartiles", "ratio");
    print_row("direct", "two clock reads", clock_ns, clock_ns, no_target());
    /* Without the stall counter a trial is far cheaper, and says nothing of the target. */
    bool has_evidence = 2 * samples_with_evidence > sample_count;
    for (int mode = 0; mode < MODES; mode++)
        for (int field = 0; field < FIELDS; field++)
            print_row(mode_names[mode], fields[field].name, added_ns[mode][field], clock_ns,
                      has_evidence ? at_most(2000) : no_target());
    if (!has_evidence)
        skipped("the target", "this system gives no evidence of stalls");
    return finish_benchmark("trial");
}
