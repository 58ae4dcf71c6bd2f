/* The cost of a locked-in call, as a ratio to a bare call through a function pointer. Each round
 * times every way of calling once, so that a change in the machine's speed cancels out. */
#include <pthread.h>
#include <stdio.h>

#include "locked_in/subjects.h"
#include "peers/fftw.h"
#include "peers/process.h"
#include "support/monotonic.h"
#include "support/targets.h"

enum { CALLS = 200 * SHAPES, FEWER_CALLS = 20 * SHAPES, ROUNDS = 201 };

static int (*volatile pointer)(void *args, const kpick_launch *launch);

static shape_crowd crowd;
static peer_process quadrants, starpu;

static void by_pointer(const subjects *on)
{
    (void)on;
    for (int i = 0; i < CALLS; i++)
        pointer(NULL, NULL);
}

/* Each way gets its own copy: a call site that has seen two targets is slower ever after. */
__attribute__((always_inline)) static inline void through(kpick_plan *which)
{
    for (int i = 0; i < CALLS; i++)
        kpick_plan_call(which, NULL);
}

static void by_plan(const subjects *on)
{
    through(on->plan);
}

static void by_watched_plan(const subjects *on)
{
    through(on->watched_plan);
}

static void by_one_shape(const subjects *on)
{
    kpick_op *op = on->grid.op;
    for (int i = 0; i < CALLS; i++)
        kpick_call(op, on->grid.shapes[0], NULL);
}

__attribute__((always_inline)) static inline void over(const shape_set *set)
{
    kpick_op *op = set->op;
    for (int pass = 0; pass < CALLS / SHAPES; pass++)
        for (int i = 0; i < SHAPES; i++)
            kpick_call(op, set->shapes[i], NULL);
}

static void by_grid(const subjects *on)
{
    over(&on->grid);
}

static void by_scattered(const subjects *on)
{
    over(&on->scattered);
}

static void by_crowd(const subjects *on)
{
    (void)on;
    for (int i = 0; i < CROWD_SHAPES; i++)
        kpick_call(crowd.op, crowd.shapes[i], NULL);
}

static void by_ifunc(const subjects *on)
{
    (void)on;
    for (int i = 0; i < CALLS; i++)
        chosen_by_ifunc(NULL, NULL);
}

static void by_fftw(const subjects *on)
{
    (void)on;
    smallest_fft_run(CALLS);
}

static void by_locked_table(const subjects *on)
{
    for (int pass = 0; pass < FEWER_CALLS / SHAPES; pass++)
        for (int i = 0; i < SHAPES; i++)
            locked_table_call(on->table, on->scattered.shapes[i], NULL);
}

typedef struct {
    const char *name;
    int calls;
    void (*loop)(const subjects *on);
    bool on_two_threads;
    double target;         /* 0: none */
    peer_process *process; /* in place of a loop */
    const char *request;
} way_to_call;

static const way_to_call ways[] = {
    {"function pointer", CALLS, by_pointer, .on_two_threads = true},
    {"kpick_plan_call", CALLS, by_plan, true, .target = 1.5},
    {"kpick_plan_call, watched", CALLS, by_watched_plan, .on_two_threads = true},
    {"kpick_call, 1 shape", CALLS, by_one_shape, .on_two_threads = true},
    {"kpick_call, 1,000 on a grid", CALLS, by_grid, true, .target = 4},
    {"kpick_call, 1,000 at random", CALLS, by_scattered, true, .target = 4},
    {"kpick_call, 100,000 at random", CROWD_SHAPES, .loop = by_crowd},
    {"ifunc in a shared library", CALLS, .loop = by_ifunc},
    {"fftw_execute, one point", CALLS, .loop = by_fftw},
    {"uthash and a mutex, 1,000", FEWER_CALLS, by_locked_table, .on_two_threads = true},
    {"Quadrants, over a direct call", 2000, .process = &quadrants, .request = "calls"},
    {"StarPU task, awaited", 200, .process = &starpu, .request = "calls"},
    {"StarPU task, queued", 1000, .process = &starpu, .request = "queued"},
};
enum { POINTER, PLAN, WATCHED, WAYS = sizeof ways / sizeof *ways };

/* Two busy threads may share a core or its caches whatever they run. So sharing an op is compared
 * with two threads that share nothing of kpick's. */
enum { ALONE, SHARING, APART, SETTINGS };

static subjects mine, theirs;
static pthread_barrier_t in_step;
static double call_ns[SETTINGS][WAYS][ROUNDS];

static bool is_present(const way_to_call *way)
{
    return way->process ? way->process->pid != 0 : way->loop != by_fftw || smallest_fft_run;
}

static double time_call(const way_to_call *way, const subjects *on)
{
    if (way->process) {
        double ns;
        peer_ask(way->process, &ns, 1, "%s %d", way->request, way->calls);
        return ns;
    }
    uint64_t start_ns = monotonic_ns();
    way->loop(on);
    return (double)(monotonic_ns() - start_ns) / way->calls;
}

static void *run_rounds(void *is_second)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < SETTINGS * WAYS; step++) {
            int setting = step / WAYS, way = step % WAYS;
            if (setting == ALONE ? is_second || !is_present(&ways[way]) : !ways[way].on_two_threads)
                continue;
            if (setting != ALONE)
                pthread_barrier_wait(&in_step);
            double ns = time_call(&ways[way], is_second && setting == APART ? &theirs : &mine);
            if (!is_second)
                call_ns[setting][way][round] = ns;
        }
    }
    return NULL;
}

/* Threads that take turns on one core show no cost of sharing, not even for a mutex. */
static bool threads_overlapped(void)
{
    int way = 0;
    while (ways[way].loop != by_locked_table)
        way++;
    return spread_of_ratios(call_ns[SHARING][way], call_ns[APART][way], ROUNDS).median > 1.2;
}

static void print_way(int way)
{
    const double same_within = 1.05;
    const char *name = ways[way].name;
    const double *alone = call_ns[ALONE][way], *sharing = call_ns[SHARING][way];
    char verdicts[64] = "";
    bool has_target = ways[way].target > 0;
    spread ns = spread_of(alone, ROUNDS);
    spread ratio = spread_of_ratios(alone, call_ns[ALONE][POINTER], ROUNDS);
    figure(ns, "ns", no_target(), "%s, time", name);
    const char *speed = figure(ratio, "x a function pointer",
                               has_target ? at_most(ways[way].target) : no_target(), "%s", name);
    printf("%-29s %8.2f %8.2fx %8.2f to %-8.2f", name, ns.median, ratio.median, ratio.low,
           ratio.high);
    if (has_target)
        snprintf(verdicts, sizeof verdicts, "  ratio at most %.1f: %s", ways[way].target, speed);
    const char *flat = "";
    if (ways[way].on_two_threads && threads_overlapped()) {
        spread over_one = spread_of_ratios(sharing, alone, ROUNDS);
        spread over_apart = spread_of_ratios(sharing, call_ns[APART][way], ROUNDS);
        figure(over_one, "x one thread", no_target(), "%s, two threads", name);
        flat = figure(over_apart, "x two threads apart",
                      has_target ? at_most(same_within) : no_target(), "%s, shared", name);
        printf(" %6.2fx %8.2fx", over_one.median, over_apart.median);
    }
    printf("%s%s%s\n", verdicts, *flat ? "; sharing costs nothing: " : "", flat);
}

static void print_watch_and_memory(void)
{
    double added_ns[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        added_ns[round] = call_ns[ALONE][WATCHED][round] - call_ns[ALONE][PLAN][round];
    spread added = spread_of(added_ns, ROUNDS);
    printf("The watch adds %.2f ns a call; at most 1 ns: %s\n", added.median,
           figure(added, "ns", at_most(1), "the watch"));
    if (crowd.bytes <= 0) {
        skipped("memory", "this allocator does not count it");
        return;
    }
    figure(exactly(crowd.bytes / CROWD_SHAPES), "bytes", no_target(), "memory for a raced shape");
    printf("100,000 raced shapes hold %.0f MB with their samples, %.0f bytes each\n",
           crowd.bytes / 1e6, crowd.bytes / CROWD_SHAPES);
}

int main(void)
{
    pointer = empty_impl;
    subjects_create(&mine);
    subjects_create(&theirs);
    crowd_create(&crowd, mine.context);
    if (smallest_fft_create)
        fact("FFTW", smallest_fft_create());
    else
        skipped("FFTW", PEER_NOT_INSTALLED);
    quadrants = peer_start_quadrants();
    starpu = peer_start_starpu();

    pthread_t second;
    pthread_barrier_init(&in_step, NULL, 2);
    if (pthread_create(&second, NULL, run_rounds, &theirs) != 0)
        return 2;
    run_rounds(NULL);
    pthread_join(second, NULL);

    printf("A locked-in call, through the shared library: medians of %d rounds\n", ROUNDS);
    printf("%-29s %-37s %s\n", "", "   one thread", "two on one op, over:");
    printf("%-29s %8s %9s %14s %13s %9s\n", "", "ns", "ratio", "quartiles", "one", "two apart");
    for (int way = 0; way < WAYS; way++)
        if (is_present(&ways[way]))
            print_way(way);
    if (!threads_overlapped())
        skipped("two threads", "they never ran at once; it takes two free cores");
    print_watch_and_memory();

    peer_stop(&quadrants);
    peer_stop(&starpu);
    if (smallest_fft_destroy)
        smallest_fft_destroy();
    subjects_destroy(&mine);
    subjects_destroy(&theirs);
    return finish_benchmark("dispatch");
}
