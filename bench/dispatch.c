/* The cost of a locked-in call, as a ratio to a bare call through a function pointer. Each round
 * times every way of calling once, so that a change in the machine's speed cancels out. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { SHAPES = 1000, CALLS = 200 * SHAPES, ROUNDS = 301 };

typedef struct {
    kpick_op *op;
    int64_t shapes[SHAPES][3];
} shape_set;

static int (*volatile pointer)(void *args, const kpick_launch *launch);
static kpick_plan *plan, *watched_plan;
static shape_set grid, scattered;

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

static void by_pointer(void)
{
    for (int i = 0; i < CALLS; i++)
        pointer(NULL, NULL);
}

/* Each way gets its own copy: a call site that has seen two targets is slower ever after. */
__attribute__((always_inline)) static inline void through(kpick_plan *which)
{
    for (int i = 0; i < CALLS; i++)
        kpick_plan_call(which, NULL);
}

static void by_plan(void)
{
    through(plan);
}

static void by_watched_plan(void)
{
    through(watched_plan);
}

static void by_one_shape(void)
{
    kpick_op *op = grid.op;
    for (int i = 0; i < CALLS; i++)
        kpick_call(op, grid.shapes[0], NULL);
}

__attribute__((always_inline)) static inline void over(const shape_set *set)
{
    kpick_op *op = set->op;
    for (int pass = 0; pass < CALLS / SHAPES; pass++)
        for (int i = 0; i < SHAPES; i++)
            kpick_call(op, set->shapes[i], NULL);
}

static void by_grid(void)
{
    over(&grid);
}

static void by_scattered(void)
{
    over(&scattered);
}

static const struct {
    const char *name;
    void (*loop)(void);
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

typedef struct {
    pthread_barrier_t *in_step; /* NULL: alone */
    double call_ns[WAYS][ROUNDS];
} timings;

static void *time_rounds(void *user)
{
    timings *out = user;
    for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < WAYS; way++) {
            if (out->in_step)
                pthread_barrier_wait(out->in_step);
            uint64_t start_ns = monotonic_ns();
            ways[way].loop();
            out->call_ns[way][round] = (double)(monotonic_ns() - start_ns) / CALLS;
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

/* Over the rounds: one way's time, less that of `minus`, over that of `per`; -1 for neither. */
static quartiles summarise(const timings *taken, int way, int minus, int per)
{
    double values[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        values[round] =
            (taken->call_ns[way][round] - (minus < 0 ? 0 : taken->call_ns[minus][round])) /
            (per < 0 ? 1 : taken->call_ns[per][round]);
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

static void set_up(kpick_context *context)
{
    pointer = nothing;
    grid.op = make_op(context, "grid");
    scattered.op = make_op(context, "scattered");
    uint64_t random = 1;
    for (int64_t i = 0; i < SHAPES; i++) {
        for (int64_t d = 0, rest = i; d < 3; d++, rest /= 10) {
            grid.shapes[i][d] = 64 * (1 + rest % 10);
            scattered.shapes[i][d] = 1 + random_below(&random, 8192);
        }
        lock_in(grid.op, grid.shapes[i]);
    }
    for (int i = 0; i < SHAPES; i++)
        lock_in(scattered.op, scattered.shapes[i]);
    require(kpick_plan_get(grid.op, grid.shapes[0], &plan));

    kpick_op *watched = make_op(context, "watched");
    kpick_policy policy = {.struct_size = sizeof policy, .watch_every = KPICK_WATCH_PERIOD};
    require(kpick_op_set_policy(watched, &policy));
    lock_in(watched, grid.shapes[0]);
    require(kpick_plan_get(watched, grid.shapes[0], &watched_plan));
}

int main(void)
{
    kpick_context *context;
    require(kpick_context_create(NULL, &context));
    set_up(context);

    static timings alone, paired[2];
    time_rounds(&alone);
    pthread_barrier_t in_step;
    pthread_t second;
    pthread_barrier_init(&in_step, NULL, 2);
    paired[0].in_step = paired[1].in_step = &in_step;
    if (pthread_create(&second, NULL, time_rounds, &paired[1]) != 0)
        return 2;
    time_rounds(&paired[0]);
    pthread_join(second, NULL);

    printf("A locked-in call: medians of %d rounds, as ratios to the function pointer\n", ROUNDS);
    printf("%-29s %7s %7s %13s %12s  %s\n", "", "ns", "ratio", "quartiles", "two threads",
           "target");
    for (int way = 0; way < WAYS; way++) {
        quartiles one = summarise(&alone, way, -1, POINTER);
        double two = summarise(&paired[0], way, -1, POINTER).median;
        printf("%-29s %7.2f %6.2fx %5.2f to %4.2f %11.2fx", ways[way].name,
               summarise(&alone, way, -1, -1).median, one.median, one.low, one.high, two);
        const double same_within = 1.1;
        if (ways[way].target > 0)
            printf("  at most %.1fx: %s; two threads within 10%%: %s", ways[way].target,
                   judge_target(one.median <= ways[way].target),
                   judge_target(two <= same_within * one.median));
        printf("\n");
    }
    double added_ns = summarise(&alone, WATCHED, PLAN, -1).median;
    printf("The watch adds %.2f ns a call; at most 1 ns: %s\n", added_ns,
           judge_target(added_ns <= 1));
    kpick_context_destroy(context);
    return targets_exit_status();
}
