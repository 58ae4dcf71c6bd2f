/* What an application can tell an op: to force an impl, to exclude one, and to race again. */
#include "dispatch/binding.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/plan.h"
#include "dispatch/points.h"
#include "dispatch/shape.h"
#include "support/text.h"

kpick_status kpick_force(kpick_op *op, const char *impl_name)
{
    if (!op)
        return error_null(__func__, "op");
    bool wants_list = impl_name && strcmp(impl_name, "?") == 0;
    const char *fault = impl_name && !wants_list ? text_name_fault(impl_name) : NULL;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "cannot force \"%.300s\" on \"%s\": the name %s",
                         impl_name, op->name, fault);

    pthread_mutex_lock(op->lock);
    if (wants_list)
        op->must_list_impls = true;
    else
        op_set_forced_name(op, impl_name);
    op->forced = points_find_named(op, op->forced_name);
    op->has_forcing_news = true;
    plans_follow_change(op);
    if (wants_list)
        op_report_forcing(op);
    return KPICK_OK;
}

/* Needs the lock, and lets go of it meanwhile. */
static void reopen(shape_record *record)
{
    const kpick_op *op = record->op;
    for (const impl *each = first_space(op->impls); each; each = first_space(each->next)) {
        pthread_mutex_unlock(op->lock);
        op->spaces->readmit(record, each);
        pthread_mutex_lock(op->lock);
    }
    shape_apply(record, (shape_event){.kind = EVENT_REOPENED});
}

kpick_status kpick_rerace(kpick_op *op, const int64_t *shape)
{
    shape_record *record;
    kpick_status status = op_check_shape(__func__, op, shape);
    if (status != KPICK_OK || op->context->frozen)
        return status;
    status = lookup_record(op, shape, LOOKUP_TO_ASK, &record);
    if (status != KPICK_OK)
        return status == KPICK_ERROR_NOT_FOUND ? KPICK_OK : status;
    bool is_kept = record->is_kept;
    if (!is_kept) {
        lookup_end(record);
        status = lookup_record(op, shape, LOOKUP_TO_KEEP, &record);
    }
    if (status == KPICK_OK) {
        reopen(record);
        lookup_end(record);
    }
    return status;
}

/* The shapes that were only predicted start afresh, and so does the model. */
kpick_status kpick_rerace_all(kpick_op *op)
{
    if (!op)
        return error_null(__func__, "op");
    if (op->context->frozen)
        return KPICK_OK;
    pthread_mutex_lock(op->lock);
    learner_reset(&op->model);
    op->lessons_stored = 0;
    op->has_raced = false;
    for (size_t left = op->records.recent_count; left > 0; left--) {
        shape_record *evicted = index_evict(op, true);
        pthread_mutex_unlock(op->lock);
        record_let_go(evicted);
        pthread_mutex_lock(op->lock);
    }
    pthread_mutex_unlock(op->lock);
    for (shape_record *each = op->records.kept; each; each = each->next) {
        kpick_status status = record_lock(each);
        if (status != KPICK_OK)
            return status;
        reopen(each);
        pthread_mutex_unlock(op->lock);
    }
    return KPICK_OK;
}

static kpick_status exclude(const char *function, kpick_op *op, const int64_t *shape,
                            const char *impl_name, const char *reason, uint64_t lost_ns)
{
    kpick_status status = op_check_shape(function, op, shape);
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(op->lock);
    const impl *named = impl_name ? points_find_named(op, impl_name) : NULL;
    pthread_mutex_unlock(op->lock);
    if (!named)
        return error_set(KPICK_ERROR_NOT_FOUND, "the op \"%s\" has no impl \"%.300s\" to exclude",
                         op->name, impl_name ? impl_name : "");
    shape_record *record;
    status = lookup_record(op, shape, LOOKUP_TO_KEEP, &record);
    if (status != KPICK_OK)
        return status;
    bool is_of_space = impl_or_space(named)->space;
    candidate *excluded =
        is_of_space ? points_hold_place(record, named) : record_candidate_for(record, named);
    record->shortlists_seen = named->space ? 0 : record->shortlists_seen;
    if (named->space)
        record_mark_stale(record);
    if (excluded) {
        excluded->is_out_for_good = true;
        excluded->prepare_ns = lost_ns ? (double)lost_ns : excluded->prepare_ns;
        shape_apply(record, (shape_event){EVENT_FAILED, excluded,
                                          .why = reason ? reason : "it was excluded"});
        shape_apply(record, (shape_event){.kind = EVENT_UNAGREED});
    }
    bool has_serve_only = record->has_serve_only;
    lookup_end(record);
    if (has_serve_only && lookup_ready(op, shape, &record) == KPICK_OK)
        lookup_end(record);
    return is_of_space && !excluded ? error_no_memory("excluding a point") : KPICK_OK;
}

kpick_status kpick_exclude(kpick_op *op, const int64_t *shape, const char *impl_name,
                           const char *reason)
{
    return exclude(__func__, op, shape, impl_name, reason, 0);
}

kpick_status kpick_exclude_lost(kpick_op *op, const int64_t *shape, const char *name,
                                const char *reason, uint64_t lost_ns)
{
    return exclude(__func__, op, shape, name, reason, lost_ns);
}
