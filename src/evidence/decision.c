/* Asking for a decision and its evidence. */
#include <stdlib.h>

#include "dispatch/bucket.h"
#include "dispatch/guide.h"
#include "dispatch/lookup.h"
#include "evidence/snapshot.h"
#include "space/logbook.h"
#include "support/text.h"

kpick_status snapshot_get(const char *function, const kpick_case *which, kpick_decision **out)
{
    kpick_op *op = which->op;
    const int64_t *shape = which->shape;
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    shape_record *record = NULL;
    kpick_status status = op_check_shape(function, op, shape);
    if (status == KPICK_OK)
        status = lookup_record(op, shape, LOOKUP_TO_ASK, &record);
    if (status == KPICK_ERROR_NOT_FOUND)
        return error_set(status, "%s %s: the op has not met this shape", op->name,
                         shape_text(shape, op->rank).text);
    if (status != KPICK_OK)
        return status;
    const candidate *predicted = record->state == SHAPE_PREDICTED ? guide_predict(record) : NULL;
    snapshot *copy = snapshot_take(record, shape, predicted);
    lookup_end(record);
    if (!copy)
        return error_no_memory("copying a decision");

    copy->searches = op->spaces ? logbook_json(op, copy->bucket) : NULL;
    if (op->spaces && !copy->searches) {
        kpick_decision_destroy(&copy->decision);
        return error_no_memory("copying a decision");
    }

    snapshot_assess(copy, which, bucket_scale(op, copy->bucket, shape));
    *out = &copy->decision;
    return KPICK_OK;
}

kpick_status kpick_decision_get(kpick_op *op, const int64_t *shape, kpick_decision **out)
{
    return snapshot_get(__func__, &(kpick_case){.op = op, .shape = shape}, out);
}

void kpick_decision_destroy(kpick_decision *decision)
{
    if (!decision)
        return;
    free(((snapshot *)decision)->story);
    json_decref(((snapshot *)decision)->searches);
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
