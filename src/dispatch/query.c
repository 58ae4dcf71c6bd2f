/* Asking for a decision and its evidence. */
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/snapshot.h"
#include "support/error.h"
#include "support/text.h"

/* Returns with the op's lock held on KPICK_OK. */
static kpick_status lock_known_shape(const char *function, kpick_op *op, const int64_t *shape,
                                     shape_record **out)
{
    kpick_status status = op_check_shape(function, op, shape);
    if (status != KPICK_OK)
        return status;
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    if (plan)
        return binding_lock(plan->binding, out);
    status = bucket_known_record(op, shape, out);
    return status != KPICK_OK ? status : *out ? record_lock(*out) : KPICK_ERROR_NOT_FOUND;
}

static shape_decision decision_for(const char *function, kpick_op *op, const int64_t *shape)
{
    shape_record *record = NULL;
    if (lock_known_shape(function, op, shape, &record) != KPICK_OK)
        return (shape_decision){0};
    shape_decision now = record_decision(record);
    pthread_mutex_unlock(op->lock);
    return now;
}

/* A forced impl is locked in for shapes that the op has yet to meet, too. */
static const impl *forced_for(kpick_op *op, const int64_t *shape)
{
    const impl *forced = op && (shape || op->rank == 0) && !op->is_collective ? op->forced : NULL;
    return forced && !table_find(&op->plans, shape, op->rank) && impl_supports(op, forced, shape)
               ? forced
               : NULL;
}

const char *kpick_winner(kpick_op *op, const int64_t *shape)
{
    const candidate *winner = decision_for(__func__, op, shape).winner;
    const impl *named = winner ? winner->impl : forced_for(op, shape);
    return named ? named->desc.name : NULL;
}

kpick_verdict kpick_verdict_of(kpick_op *op, const int64_t *shape)
{
    return forced_for(op, shape) ? KPICK_CLEAR : decision_for(__func__, op, shape).verdict;
}

kpick_status snapshot_get(const char *function, const kpick_case *which, kpick_decision **out)
{
    kpick_op *op = which->op;
    const int64_t *shape = which->shape;
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    shape_record *record = NULL;
    kpick_status status = lock_known_shape(function, op, shape, &record);
    if (status == KPICK_ERROR_NOT_FOUND)
        return error_set(status, "%s %s: the op has not met this shape", op->name,
                         shape_text(shape, op->rank).text);
    if (status != KPICK_OK)
        return status;
    snapshot *copy = snapshot_take(record, shape);
    pthread_mutex_unlock(op->lock);
    if (!copy)
        return error_no_memory("copying a decision");

    snapshot_assess(copy, which, bucket_scale(record, shape));
    *out = &copy->decision;
    return KPICK_OK;
}

kpick_status kpick_decision_get(kpick_op *op, const int64_t *shape, kpick_decision **out)
{
    return snapshot_get(__func__, &(kpick_case){.op = op, .shape = shape}, out);
}

void kpick_decision_destroy(kpick_decision *decision)
{
    if (decision)
        free(((snapshot *)decision)->story);
    free(decision);
}

const kpick_impl_evidence *kpick_decision_impl(const kpick_decision *decision, size_t index)
{
    return decision && index < decision->impl_count
               ? &((const snapshot *)decision)->impls[index].evidence
               : NULL;
}

const kpick_sample *kpick_decision_sample(const kpick_decision *decision, size_t index)
{
    return decision && index < decision->sample_count
               ? &((const snapshot *)decision)->samples[index]
               : NULL;
}

const kpick_validity *kpick_decision_validity(const kpick_decision *decision)
{
    return decision ? &((const snapshot *)decision)->assessed.validity : NULL;
}

const kpick_warning *kpick_decision_warning(const kpick_decision *decision, size_t index)
{
    const snapshot *copy = (const snapshot *)decision;
    return copy && index < copy->assessed.warning_count ? &copy->assessed.warnings[index] : NULL;
}
