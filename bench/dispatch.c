/* The cost of a locked-in call, as a ratio to a bare call through a function pointer. Each round
 * times every way of calling once, so that a change in the machine's speed cancels out. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { SHAPES = 1000, CALLS = 200 * SHAPES, ROUNDS = 201 };

typedef struct {
    kpick_op *op;
    int64_t shapes[SHAPES][3];
} shape_set;

typedef struct {
    kpick_context *context;
    kpick_plan *plan, *watched_plan;
    shape_set grid, scattered;
} subjects;

static int (*volatile pointer)(void *args, const kpick_launch *launch);

static int nothing(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

static int spin(void *args, const kpick_launch *launch)
{
    for (volatile int i = 0; i < 2000; i++)
        continue;
    return nothing(args, launch);
}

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

static const struct {
    const char *name;
    void (*loop)(const subjects *on);
    double target; /* 0: none */
} ways[] = {
    {"function pointer", by_pointer, 0},
    {"kpick_plan_call", by_plan, 1.5},
    {"kpick_plan_call, watched", by_watched_plan, 0},
    {"kpick_call, 1 shape", by_one_shape, 0},
    {"kpick_call, 1,000 on a grid", by_grid, 4},
    {"kpick_call, 1,000 at random", by_scattered, 4},
};
enum { POINTER, PLAN, WATCHED, WAYS = sizeof ways / sizeof *ways };

/* Two busy threads may share a core or its caches whatever they run. So sharing an op is compared
 * with two threads that share nothing of kpick's. */
enum { ALONE, SHARING, APART, SETTINGS };

static subjects mine, theirs;
static pthread_barrier_t in_step;
static double call_ns[SETTINGS][WAYS][ROUNDS];

static void *run_rounds(void *is_second)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < SETTINGS * WAYS; step++) {
            int setting = step / WAYS, way = step % WAYS;
            if (setting != ALONE)
                pthread_barrier_wait(&in_step);
            uint64_t start_ns = monotonic_ns();
            if (!is_second || setting != ALONE)
                ways[way].loop(is_second && setting == APART ? &theirs : &mine);
            if (!is_second)
                call_ns[setting][way][round] = (double)(monotonic_ns() - start_ns) / CALLS;
        }
    }
    return NULL;
}

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

typedef struct {
    double low, median, high;
} quartiles;

/* Over the rounds, of (times - minus) / per. Either of those may be NULL. */
static quartiles summarise(const double *times, const double *minus, const double *per)
{
    double values[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        values[round] = (times[round] - (minus ? minus[round] : 0)) / (per ? per[round] : 1);
    qsort(values, ROUNDS, sizeof *values, compare_doubles);
    return (quartiles){values[ROUNDS / 4], values[ROUNDS / 2], values[3 * ROUNDS / 4]};
}

static kpick_op *make_op(kpick_context *context, const char *name)
{
    kpick_op *op;
    require(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .rank = 3}, &op));
    require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "slow", .run = spin}));
    require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "fast", .run = nothing}));
    return op;
}

static void lock_in(kpick_op *op, const int64_t *shape)
{
    while (kpick_verdict_of(op, shape) != KPICK_CLEAR)
        require(kpick_tune(op, shape, NULL));
}

static void set_up(subjects *on)
{
    require(kpick_context_create(NULL, &on->context));
    on->grid.op = make_op(on->context, "grid");
    on->scattered.op = make_op(on->context, "scattered");
    uint64_t random = 1;
    for (int64_t i = 0; i < SHAPES; i++) {
        for (int64_t d = 0, rest = i; d < 3; d++, rest /= 10) {
            on->grid.shapes[i][d] = 64 * (1 + rest % 10);
            on->scattered.shapes[i][d] = 1 + random_below(&random, 8192);
        }
        lock_in(on->grid.op, on->grid.shapes[i]);
        lock_in(on->scattered.op, on->scattered.shapes[i]);
    }
    require(kpick_plan_get(on->grid.op, on->grid.shapes[0], &on->plan));

    kpick_op *watched = make_op(on->context, "watched");
    kpick_policy policy = {.struct_size = sizeof policy, .watch_every = KPICK_WATCH_PERIOD};
    require(kpick_op_set_policy(watched, &policy));
    lock_in(watched, on->grid.shapes[0]);
    require(kpick_plan_get(watched, on->grid.shapes[0], &on->watched_plan));
}

static void print_way(int way)
{
    const double *alone = call_ns[ALONE][way], *sharing = call_ns[SHARING][way];
    quartiles ratio = summarise(alone, NULL, call_ns[ALONE][POINTER]);
    double for_sharing = summarise(sharing, NULL, call_ns[APART][way]).median;
    printf("%-28s %5.2f %5.2fx %5.2f to %4.2f %8.2fx %8.2fx", ways[way].name,
           summarise(alone, NULL, NULL).median, ratio.median, ratio.low, ratio.high,
           summarise(sharing, NULL, alone).median, for_sharing);
    const double same_within = 1.05;
    if (ways[way].target > 0)
        printf("  ratio at most %.1f: %s; sharing costs nothing: %s", ways[way].target,
               judge_target(ratio.median <= ways[way].target, "%s", ways[way].name),
               judge_target(for_sharing <= same_within, "%s, shared", ways[way].name));
    printf("\n");
}

int main(void)
{
    pointer = nothing;
    set_up(&mine);
    set_up(&theirs);
    pthread_t second;
    pthread_barrier_init(&in_step, NULL, 2);
    if (pthread_create(&second, NULL, run_rounds, &theirs) != 0)
        return 2;
    run_rounds(NULL);
    pthread_join(second, NULL);

    printf("A locked-in call, through the shared library: medians of %d rounds\n", ROUNDS);
    printf("%-28s %-26s %s\n", "", "   one thread", "two on one op, over:");
    printf("%-28s %5s %6s %13s %9s %9s\n", "", "ns", "ratio", "quartiles", "one", "two apart");
    for (int way = 0; way < WAYS; way++)
        print_way(way);
    double added_ns = summarise(call_ns[ALONE][WATCHED], call_ns[ALONE][PLAN], NULL).median;
    printf("The watch adds %.2f ns a call; at most 1 ns: %s\n", added_ns,
           judge_target(added_ns <= 1, "the watch"));
    kpick_context_destroy(mine.context);
    kpick_context_destroy(theirs.context);
    return finish_benchmark("dispatch");
}
