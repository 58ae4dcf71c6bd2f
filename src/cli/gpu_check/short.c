/* Races of kernels that take microseconds, on a stream that is left to run dry. */
#include "cli/gpu_check/checks.h"

enum { RACES = 20, RACES_IN_SOFTWARE = 1, MOST_CALLS = 2000 };

typedef struct {
    const char *subject;
    bool is_live;
    double better_units, host_units, worse_units; /* only the better works on the host */
} contest;

static const contest contests[] = {
    {"1 us apart, tuned", false, 1, 0, 2}, {"host work, tuned", false, 58, 16, 68},
    {"host work, live", true, 58, 16, 68}, {"10x, host work, live", true, 1, 40, 30},
    {"equal, tuned", false, 3, 0, 3},      {"equal, live", true, 3, 0, 3},
};

typedef struct {
    spin_work work;
    double host_ns;
} entrant;

static int run_entrant(void *args, const kpick_launch *launch)
{
    (void)args;
    const entrant *self = launch->user;
    for (uint64_t start_ns = monotonic_ns(); (double)(monotonic_ns() - start_ns) < self->host_ns;)
        continue;
    return spin_launch(&self->work, launch->stream);
}

typedef struct {
    bool is_right, is_final;
    double better_ns, worse_ns;
} ending;

static ending race_once(const contest *which, size_t first)
{
    static const char *const names[] = {"better", "worse"};
    entrant entrants[] = {{spin_of_units(which->better_units), which->host_units * bench.unit_ns},
                          {spin_of_units(which->worse_units), 0}};
    kpick_op *op = spinner_make_op(bench.context, "short", (kpick_policy){0});
    for (size_t i = 0; i < 2; i++)
        add_impl(op, names[i ^ first], run_entrant, &entrants[i ^ first]);
    if (!which->is_live)
        must(kpick_tune(op, NULL, NULL));
    for (int calls = 0; which->is_live && calls < MOST_CALLS && !kpick_verdict_of(op, NULL);
         calls++) {
        must(kpick_call(op, NULL, NULL));
        spinner_wait();
    }
    kpick_decision *decision = NULL;
    must(kpick_decision_get(op, NULL, &decision));
    ending out = {which->better_units == which->worse_units || same(decision->winner, names[0]),
                  .is_final = decision->verdict == KPICK_CLEAR || decision->verdict == KPICK_TIE};
    for (size_t i = 0; i < 2; i++) {
        const kpick_impl_evidence *each = kpick_decision_impl(decision, i);
        *(same(each->name, names[0]) ? &out.better_ns : &out.worse_ns) = each->estimate_ns;
    }
    kpick_decision_destroy(decision);
    kpick_op_destroy(op);
    return out;
}

static void check_contest(const contest *which)
{
    /* Its threads share the host's cores, so a software device has no steady time to tie on. */
    if (bench.info->is_software &&
        (which->host_units > 0 || which->better_units == which->worse_units)) {
        add_finding(RESULT_SKIPPED, which->subject, NULL, "this device is software");
        return;
    }
    int races = bench.info->is_software ? RACES_IN_SOFTWARE : RACES, wrong = 0, unfinished = 0;
    ending last = {0};
    worker_step("racing: %s", which->subject);
    for (int i = 0; i < races; i++) {
        last = race_once(which, (size_t)i % 2);
        wrong += !last.is_right;
        unfinished += !last.is_final;
    }
    add_finding(PASSED_IF(wrong + unfinished == 0), which->subject,
                FIGURES({"wrong", wrong}, {"not_final", unfinished}, {"better_ns", last.better_ns},
                        {"worse_ns", last.worse_ns}),
                "%d wrong and %d not final in %d races, of %s against %s", wrong, unfinished, races,
                TIME(last.better_ns), TIME(last.worse_ns));
}

/* A tune that finds the device idle must measure what one does after a long load. */
static void check_warm_up(void)
{
    const contest pair = {"after a rest", false, 50, 0, 100};
    worker_step("tuning after a rest");
    sleep_ns(SECOND_NS);
    double rested_ns = race_once(&pair, 0).better_ns, loaded_ns = 0;
    for (uint64_t start_ns = monotonic_ns(); monotonic_ns() - start_ns < SECOND_NS / 2;)
        loaded_ns = race_once(&pair, 0).better_ns;
    add_finding(PASSED_IF(rested_ns < 1.1 * loaded_ns), pair.subject,
                FIGURES({"rested_ns", rested_ns}, {"loaded_ns", loaded_ns}),
                "tuned at %s after a second idle, and at %s under load", TIME(rested_ns),
                TIME(loaded_ns));
}

void check_short(void)
{
    bench_calibrate();
    for (size_t i = 0; i < LENGTH_OF(contests); i++)
        check_contest(&contests[i]);
    if (!bench.info->is_software)
        check_warm_up();
}
