#include "filler.h"

#include <stdio.h>

static int fill(void *args, const kpick_launch *launch)
{
    filler *self = launch->user;
    grid *out = args;
    if (self->misbehave)
        self->misbehave(self->runs);
    for (int row = 0; row < ROWS - self->stops_early; row++)
        for (int column = 0; column < COLUMNS; column++)
            out->cells[row][column] = (float)(100 * row + column);
    out->cells[1][2] += self->error;
    self->runs++;
    rig_work(self->world, self->cost_ns);
    return 0;
}

kpick_status filler_try_add(rig *world, const char *name, filler *self)
{
    self->world = world;
    return kpick_op_add(
        world->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = fill, .user = self});
}

static bool describe(size_t index, void *args, const int64_t *shape, kpick_output *out, void *user)
{
    (void)shape;
    (void)user;
    *out = (kpick_output){args, COLUMNS, ROWS, STRIDE, .name = "cells"};
    return index == 0;
}

kpick_status filler_try_check(rig *world)
{
    return kpick_op_set_check(world->op,
                              &(kpick_check){sizeof(kpick_check), "reference", .output = describe});
}

const char *reason_for(rig *world, const char *name)
{
    static char reason[400];
    kpick_decision *decision;
    assert_ok(kpick_decision_get(world->op, NULL, &decision));
    reason[0] = '\0';
    for (size_t i = 0; i < decision->impl_count; i++)
        if (strcmp(kpick_decision_impl(decision, i)->name, name) == 0)
            snprintf(reason, sizeof reason, "%s", kpick_decision_impl(decision, i)->reason);
    kpick_decision_destroy(decision);
    return reason;
}
