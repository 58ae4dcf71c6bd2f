#include "locked_in/subjects.h"

#include <malloc.h>
#include <string.h>

#include "support/random.h"
#include "support/targets.h"

int empty_impl(void *args, const kpick_launch *launch)
{
    (void)args;
    (void)launch;
    return 0;
}

static int spin(void *args, const kpick_launch *launch)
{
    for (volatile int i = 0; i < 2000; i++)
        continue;
    return empty_impl(args, launch);
}

static kpick_op *make_op(kpick_context *context, const char *name, kpick_policy policy)
{
    kpick_op *op;
    require(
        kpick_op_create(context, &(kpick_op_desc){sizeof(kpick_op_desc), name, .rank = 3}, &op));
    require(kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "slow", .run = spin}));
    require(
        kpick_op_add(op, &(kpick_impl_desc){sizeof(kpick_impl_desc), "fast", .run = empty_impl}));
    policy.struct_size = sizeof policy;
    require(kpick_op_set_policy(op, &policy));
    return op;
}

static void lock_in(kpick_op *op, const int64_t *shape)
{
    while (kpick_verdict_of(op, shape) != KPICK_CLEAR)
        require(kpick_tune(op, shape, NULL));
}

void subjects_create(subjects *on)
{
    require(kpick_context_create(NULL, &on->context));
    on->grid.op = make_op(on->context, "grid", (kpick_policy){0});
    on->scattered.op = make_op(on->context, "scattered", (kpick_policy){0});
    on->table = locked_table_create();
    uint64_t random = 1;
    for (int64_t i = 0; i < SHAPES; i++) {
        for (int64_t d = 0, rest = i; d < 3; d++, rest /= 10) {
            on->grid.shapes[i][d] = 64 * (1 + rest % 10);
            on->scattered.shapes[i][d] = 1 + random_below(&random, 8192);
        }
        lock_in(on->grid.op, on->grid.shapes[i]);
        lock_in(on->scattered.op, on->scattered.shapes[i]);
    }
    for (int i = 0; i < SHAPES; i++)
        locked_table_add(on->table, on->scattered.shapes[i], empty_impl);
    require(kpick_plan_get(on->grid.op, on->grid.shapes[0], &on->plan));

    kpick_op *watched =
        make_op(on->context, "watched", (kpick_policy){.watch_every = KPICK_WATCH_PERIOD});
    lock_in(watched, on->grid.shapes[0]);
    require(kpick_plan_get(watched, on->grid.shapes[0], &on->watched_plan));
}

void subjects_destroy(subjects *on)
{
    locked_table_destroy(on->table);
    kpick_context_destroy(on->context);
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* Quicker than tuning. Through a plan, so that the jump in kpick_call never sees a trial. */
static void race_live(kpick_op *op, const int64_t *shape)
{
    kpick_plan *plan;
    require(kpick_plan_get(op, shape, &plan));
    while (!kpick_winner(op, shape))
        require(kpick_plan_call(plan, NULL));
    kpick_plan_release(plan);
}

void crowd_create(shape_crowd *crowd, kpick_context *context)
{
    double bytes_before = heap_bytes();
    crowd->op = make_op(context, "crowd", (kpick_policy){.max_shapes = CROWD_SHAPES});
    uint64_t random = 2;
    for (uint32_t i = 0; i < CROWD_SHAPES; i++) {
        int64_t *shape = crowd->shapes[random_below(&random, i + 1)];
        memmove(crowd->shapes[i], shape, sizeof *crowd->shapes);
        for (int d = 0; d < 3; d++)
            shape[d] = 1 + random_below(&random, 8192);
        race_live(crowd->op, shape);
        lock_in(crowd->op, shape);
    }
    crowd->bytes = heap_bytes() - bytes_before;
}
