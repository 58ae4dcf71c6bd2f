#include "compare_replay.h"

#include <math.h>

#include "support/random.h"

const compare_case compare_cases[COMPARE_CASES] = {
    {"itself, at least 1.02", 1, 1.02, 0, KPICK_FAILS},
    {"itself, within 5%", 1, 0, 0.05, KPICK_HOLDS},
    {"1.2x, at least 1.1", 1.2, 1.1, 0, KPICK_HOLDS},
    {"2.5x, at least 3", 2.5, 3, 0, KPICK_FAILS},
    {"10x, at least 5", 10, 5, 0, KPICK_HOLDS},
};

const double compare_costs_ns[COMPARE_COSTS] = {5e3, 50e3, 450e3, 3e6};

void compare_totals_add(compare_totals *totals, const compare_case *which,
                        const kpick_comparison *result)
{
    totals->count++;
    totals->covered += result->low <= which->truth && which->truth <= result->high;
    totals->right += result->answer == which->right;
    totals->wrong += result->answer != which->right && result->answer != KPICK_INCONCLUSIVE;
    totals->elapsed_ns += (double)result->elapsed_ns;
    totals->longest_ns = fmax(totals->longest_ns, (double)result->elapsed_ns);
}

typedef struct {
    trace_player player;
    double a_ns, b_ns;
} replayed;

static void run_a(void *args)
{
    replayed *world = args;
    trace_work(&world->player, world->a_ns);
}

static void run_b(void *args)
{
    replayed *world = args;
    trace_work(&world->player, world->b_ns);
}

kpick_status compare_on_trace(const trace *recorded, bool evidence, double b_ns,
                              const compare_case *which, uint64_t *random, kpick_comparison *out)
{
    replayed world = {trace_play(recorded, random_unit(random)), b_ns * which->truth, b_ns};
    const kpick_context_options options = {
        .struct_size = sizeof options,
        .cache_path = "",
        .force = "",
        .seed = random_next(random),
        .now_ns = trace_now_ns,
        .stalled_ns = evidence ? trace_stalled_ns : NULL,
        .clock_user = &world.player,
    };
    const kpick_claim claim = {sizeof claim, .at_least = which->at_least, .within = which->within};
    *out = (kpick_comparison){.struct_size = sizeof *out};
    kpick_context *context = NULL;
    kpick_status status = kpick_context_create(&options, &context);
    status = status ? status : kpick_compare_functions(context, run_a, run_b, &world, &claim, out);
    kpick_context_destroy(context);
    return status;
}
