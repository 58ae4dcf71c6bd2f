/* Time to a decision and wrong picks, on the real clock, beside other dispatchers. All of them race
 * the same two pieces of fixed work, taking turns. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/load/load.h"
#include "peers/process.h"
#include "simulate/peers.h"
#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { DEFAULT_RACES = 60, MOST_RACES = 100000, BUSY_PROCESSES = 8 };
static const double FAST_IMPL_NS = 50e3;
/* A process that has just woken has a whole time slice ahead of it, which would shelter a short
 * race. So each first works for a random time, up to this. */
static const double LONGEST_LEAD_IN_NS = 4e6;
static const uint64_t LEASE_NS = UINT64_C(60000000000);

static const double ratios[] = {10, 2, 1.2};
enum { RATIOS = sizeof ratios / sizeof *ratios };

typedef struct {
    uint64_t lead_in, impls[2]; /* iterations */
    uint64_t seed;
    size_t calls;
} heat;

typedef struct {
    size_t pick, calls;
    double ns;
} outcome;

typedef struct chooser chooser;
struct chooser {
    const char *name;
    outcome (*race)(const chooser *self, heat *work);
    size_t one_in; /* it joins one pair of races in this many */
    peer_process *process;
    peer_policy *model;
};

typedef struct {
    size_t races, wrong;
    double *ms, *calls;
} score;

static void run_impl(size_t impl, void *user)
{
    heat *work = user;
    work->calls++;
    loop_run(work->impls[impl]);
}

static int run_first(void *args, const kpick_launch *launch)
{
    (void)launch;
    run_impl(0, args);
    return 0;
}

static int run_second(void *args, const kpick_launch *launch)
{
    (void)launch;
    run_impl(1, args);
    return 0;
}

/* The first winner is the pick, whatever its verdict. */
static outcome race_kpick(heat *work, bool live)
{
    kpick_context *context;
    kpick_op *op;
    kpick_context_options options = {sizeof options, .cache_path = "", .seed = work->seed};
    require(kpick_context_create(&options, &context));
    require(kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), .name = "op"}, &op));
    require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "a", .run = run_first}));
    require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "b", .run = run_second}));
    loop_run(work->lead_in);
    uint64_t start_ns = monotonic_ns();
    const char *winner;
    while (!(winner = kpick_winner(op, NULL)))
        require(live ? kpick_call(op, NULL, work) : kpick_tune(op, NULL, work));
    outcome result = {strcmp(winner, "b") == 0, work->calls, (double)(monotonic_ns() - start_ns)};
    kpick_context_destroy(context);
    return result;
}

static outcome race_live(const chooser *self, heat *work)
{
    (void)self;
    return race_kpick(work, true);
}

static outcome race_at_startup(const chooser *self, heat *work)
{
    (void)self;
    return race_kpick(work, false);
}

static outcome race_in_process(const chooser *self, heat *work)
{
    double answer[3];
    peer_ask(self->process, answer, 3, "race %" PRIu64 " %" PRIu64 " %" PRIu64, work->lead_in,
             work->impls[0], work->impls[1]);
    return (outcome){.pick = (size_t)answer[0], .ns = answer[1], .calls = (size_t)answer[2]};
}

static uint64_t real_clock(void *user)
{
    (void)user;
    return monotonic_ns();
}

static outcome race_model(const chooser *self, heat *work)
{
    loop_run(work->lead_in);
    uint64_t start_ns = monotonic_ns();
    size_t pick = self->model(&(peer_subject){2, run_impl, real_clock, work});
    return (outcome){pick, work->calls, (double)(monotonic_ns() - start_ns)};
}

static peer_process quadrants, starpu;

static const chooser choosers[] = {
    {"kpick, live", race_live, .one_in = 1},
    {"kpick_tune", race_at_startup, .one_in = 1},
    {"Quadrants", race_in_process, 1, .process = &quadrants},
    {"StarPU", race_in_process, 1, .process = &starpu},
    {"model of TunableOp", race_model, 1, .model = peer_block_mean},
    {"model of Triton", race_model, 10, .model = peer_block_median},
};
enum { CHOOSERS = sizeof choosers / sizeof *choosers, OURS = 2, TRITON = CHOOSERS - 1 };

/* Which impl was registered first alternates, and the choosers' order is shuffled. */
static void run_round(score *scores, size_t round, double ratio, double iteration_ns)
{
    static uint64_t random = 1;
    size_t waiting[CHOOSERS], fast = round % 2;
    uint32_t left = 0;
    for (size_t i = 0; i < CHOOSERS; i++)
        if ((!choosers[i].process || choosers[i].process->pid) &&
            round / 2 % choosers[i].one_in == 0)
            waiting[left++] = i;
    while (left > 0) {
        uint32_t drawn = random_below(&random, left);
        size_t who = waiting[drawn];
        waiting[drawn] = waiting[--left];

        heat work = {.seed = random_next(&random)};
        work.lead_in = (uint64_t)(random_unit(&random) * LONGEST_LEAD_IN_NS / iteration_ns);
        work.impls[fast] = (uint64_t)(FAST_IMPL_NS / iteration_ns);
        work.impls[!fast] = (uint64_t)(ratio * FAST_IMPL_NS / iteration_ns);
        outcome result = choosers[who].race(&choosers[who], &work);
        score *own = &scores[who];
        own->wrong += result.pick != fast;
        own->ms[own->races] = result.ns / 1e6;
        own->calls[own->races++] = (double)result.calls;
    }
}

static void print_ratio(const char *load, double ratio, const score *scores)
{
    double triton_ms = spread_of(scores[TRITON].ms, scores[TRITON].races).median;
    for (size_t who = 0; who < CHOOSERS; who++) {
        const score *own = &scores[who];
        if (own->races == 0)
            continue;
        char row[100];
        snprintf(row, sizeof row, "%.40s, %gx, %s", load, ratio, choosers[who].name);
        spread ms = spread_of(own->ms, own->races), calls = spread_of(own->calls, own->races);
        spread less = {triton_ms / ms.high, triton_ms / ms.median, triton_ms / ms.low};
        figure(exactly((double)own->races), "races", no_target(), "%s: races", row);
        figure(exactly((double)own->wrong), "races", no_target(), "%s: wrong picks", row);
        figure(calls, "calls", no_target(), "%s: calls", row);
        figure(ms, "ms", no_target(), "%s: time", row);
        printf("%4gx %-19s %5zu of %-6zu %6.0f %8.2f %8.2f to %-8.2f %6.1fx  %s\n", ratio,
               choosers[who].name, own->wrong, own->races, calls.median, ms.median, ms.low, ms.high,
               less.median,
               figure(less, "x", who < OURS ? at_least(50) : no_target(),
                      "%s: less time than the model of Triton", row));
    }
}

static void judge_wrong_picks(const char *load, score scores[RATIOS][CHOOSERS])
{
    for (size_t ours = 0; ours < OURS; ours++) {
        bool fewest = true;
        for (size_t ratio = 0; ratio < RATIOS; ratio++) {
            const score *all = scores[ratio];
            for (size_t peer = OURS; peer < CHOOSERS; peer++)
                fewest &= all[ours].wrong * all[peer].races <= all[peer].wrong * all[ours].races;
        }
        printf("%s: no peer has a lower share of wrong picks at any ratio: %s\n",
               choosers[ours].name,
               judge_target(fewest, "%s, %s: fewest wrong picks", load, choosers[ours].name));
    }
}

static void compare_under(unsigned busy_processes, size_t races, double iteration_ns)
{
    load_mix mix = {{busy_processes}};
    word_list load_name = load_text(&mix);
    const char *name = busy_processes ? load_name.text : "idle";
    score scores[RATIOS][CHOOSERS];
    double *values = require_memory(races * RATIOS * CHOOSERS * 2 * sizeof *values), *next = values;
    for (size_t ratio = 0; ratio < RATIOS; ratio++)
        for (size_t who = 0; who < CHOOSERS; who++, next += 2 * races)
            scores[ratio][who] = (score){.ms = next, .calls = next + races};

    load_start(&mix, LEASE_NS);
    interruption_deliver();
    for (size_t round = 0; round < races; round++) {
        for (size_t ratio = 0; ratio < RATIOS; ratio++) {
            require_that(!load_renew(LEASE_NS), "the load", "has ended");
            run_round(scores[ratio], round, ratios[ratio], iteration_ns);
        }
    }
    load_stop();

    printf("\n%-25s %-15s %6s %8s %14s %13s\n", name, "wrong picks", "calls", "ms", "quartiles",
           "under Triton");
    for (size_t ratio = 0; ratio < RATIOS; ratio++)
        print_ratio(name, ratios[ratio], scores[ratio]);
    judge_wrong_picks(name, scores);
    fflush(stdout);
    free(values);
}

int main(int argc, char **argv)
{
    uint64_t races = DEFAULT_RACES;
    bool idle = argc < 3 || strcmp(argv[2], "idle") == 0;
    bool busy = argc < 3 || strcmp(argv[2], "busy") == 0;
    if (argc > 3 || !(idle || busy) ||
        (argc > 1 && (!parse_count(argv[1], &races) || races < 2 || races > MOST_RACES))) {
        fprintf(stderr, "usage: decisions [RACES [idle|busy]], with 2 to %d races for each row\n",
                MOST_RACES);
        return 2;
    }
    printf("Deciding between two impls, of which the fast one takes %.0f us: medians. kpick must "
           "take 50x less time than the model of Triton.\n",
           FAST_IMPL_NS / 1e3);
    quadrants = peer_start_quadrants();
    starpu = peer_start_starpu();
    double iteration_ns = loop_iteration_ns();
    if (idle)
        compare_under(0, races, iteration_ns);
    if (busy)
        compare_under(BUSY_PROCESSES, races, iteration_ns);
    peer_stop(&quadrants);
    peer_stop(&starpu);
    return finish_benchmark("decisions");
}
