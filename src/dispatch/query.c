/* What an op says of its shapes. */
#include "dispatch/lookup.h"

/* A forced impl is locked in for shapes that the op has yet to meet, too. */
static const impl *winner_for(const char *function, kpick_op *op, const int64_t *shape,
                              kpick_verdict *verdict)
{
    shape_record *record;
    *verdict = KPICK_UNDECIDED;
    if (op_check_shape(function, op, shape) != KPICK_OK)
        return NULL;
    if (lookup_record(op, shape, LOOKUP_TO_ASK, &record) == KPICK_OK) {
        const impl *winner = record->in_force.winner ? record->in_force.winner->impl : NULL;
        *verdict = record->in_force.verdict;
        lookup_end(record);
        /* A bucket's point need not allow all of its shapes. */
        if (!winner || !winner->family || !op->buckets || impl_supports(op, winner, shape))
            return winner;
        *verdict = KPICK_UNDECIDED;
        return NULL;
    }
    const impl *forced = op->is_collective ? NULL : op->forced;
    if (!forced || !impl_supports(op, forced, shape))
        return NULL;
    *verdict = KPICK_CLEAR;
    return forced;
}

const char *kpick_winner(kpick_op *op, const int64_t *shape)
{
    kpick_verdict verdict;
    const impl *winner = winner_for(__func__, op, shape, &verdict);
    return winner ? winner->desc.name : NULL;
}

kpick_verdict kpick_verdict_of(kpick_op *op, const int64_t *shape)
{
    kpick_verdict verdict;
    winner_for(__func__, op, shape, &verdict);
    return verdict;
}

size_t kpick_op_shape_count(kpick_op *op)
{
    if (!op)
        return 0;
    pthread_mutex_lock(op->lock);
    size_t count = op->records.met.count;
    pthread_mutex_unlock(op->lock);
    return count;
}

const int64_t *kpick_op_shape(kpick_op *op, size_t index)
{
    if (index >= kpick_op_shape_count(op))
        return NULL;
    pthread_mutex_lock(op->lock);
    const int64_t *shape = op->records.met.in_order[index]->shape;
    pthread_mutex_unlock(op->lock);
    return shape;
}
