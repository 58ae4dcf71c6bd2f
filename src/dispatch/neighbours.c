#include "dispatch/neighbours.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/bucket.h"

/* Each new shape looks at them all. */
enum { MAX_NEIGHBOURS = 1024 };

struct neighbour {
    const shape_record *record;
    float place[KPICK_MAX_RANK];
};

static struct neighbour locate(const shape_record *record)
{
    struct neighbour located = {.record = record};
    for (size_t i = 0; i < record->op->rank; i++) {
        float value = (float)record->bucket->shape[i];
        located.place[i] = copysignf(log2f(1 + fabsf(value)), value);
    }
    return located;
}

void neighbours_add(shape_record *decided)
{
    kpick_op *op = decided->op;
    size_t count = op->neighbours_added;
    if (op->rank == 0)
        return;
    if (count < MAX_NEIGHBOURS && (count & (count - 1)) == 0) {
        struct neighbour *grown = realloc(op->neighbours, (count ? 2 * count : 1) * sizeof *grown);
        if (!grown)
            return;
        op->neighbours = grown;
    }
    op->neighbours[op->neighbours_added++ % MAX_NEIGHBOURS] = locate(decided);
}

const impl *neighbours_guess(const shape_record *record)
{
    const kpick_op *op = record->op;
    struct neighbour here = locate(record);
    const impl *guess = NULL;
    float nearest = INFINITY;
    for (size_t n = 0; n < op->neighbours_added && n < MAX_NEIGHBOURS; n++) {
        const struct neighbour *other = &op->neighbours[n];
        float distance = 0;
        for (size_t i = 0; i < op->rank; i++)
            distance += fabsf(here.place[i] - other->place[i]);
        if (distance < nearest && other->record->measured.winner) {
            nearest = distance;
            guess = other->record->measured.winner->impl;
        }
    }
    return guess;
}
