#include "dispatch/neighbours.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/bucket.h"

/* Each new shape looks at them all. */
enum { MAX_NEIGHBOURS = 1024 };

struct neighbour {
    const shape_record *record;
    float place[]; /* just the op's rank, so that they all stay in the L1 cache */
};

static size_t neighbour_size(const kpick_op *op)
{
    return sizeof(struct neighbour) + (op->rank + op->rank % 2) * sizeof(float);
}

static struct neighbour *neighbour_at(const kpick_op *op, size_t index)
{
    return (void *)((char *)op->neighbours + index * neighbour_size(op));
}

static void locate(const shape_record *record, float *place)
{
    for (size_t i = 0; i < record->op->rank; i++) {
        float value = (float)record->bucket->shape[i];
        place[i] = copysignf(log2f(1 + fabsf(value)), value);
    }
}

void neighbours_add(shape_record *decided)
{
    kpick_op *op = decided->op;
    size_t count = op->neighbours_added;
    if (op->rank == 0)
        return;
    if (count < MAX_NEIGHBOURS && (count & (count - 1)) == 0) {
        struct neighbour *grown =
            realloc(op->neighbours, (count ? 2 * count : 1) * neighbour_size(op));
        if (!grown)
            return;
        op->neighbours = grown;
    }
    struct neighbour *added = neighbour_at(op, op->neighbours_added++ % MAX_NEIGHBOURS);
    added->record = decided;
    locate(decided, added->place);
}

const impl *neighbours_guess(const shape_record *record)
{
    const kpick_op *op = record->op;
    float here[KPICK_MAX_RANK];
    locate(record, here);
    const impl *guess = NULL;
    float nearest = INFINITY;
    /* Newest first: where shapes come in order, no other record need be read. */
    size_t added = op->neighbours_added;
    for (size_t age = 1; age <= added && age <= MAX_NEIGHBOURS; age++) {
        const struct neighbour *other = neighbour_at(op, (added - age) % MAX_NEIGHBOURS);
        float distance = 0;
        for (size_t i = 0; i < op->rank; i++)
            distance += fabsf(here[i] - other->place[i]);
        if (distance < nearest && other->record->measured.winner) {
            nearest = distance;
            guess = other->record->measured.winner->impl;
        }
    }
    return guess;
}
