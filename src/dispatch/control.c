/* What an application can tell an op: to force an impl, to exclude one, and to race again. */
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "support/error.h"
#include "support/text.h"

void op_set_forced_name(kpick_op *op, const char *name)
{
    snprintf(op->forced_name, sizeof op->forced_name, "%s", name ? name : "");
    op->must_check_forced_name = name != NULL;
    op->forced = op_impl_named(op, op->forced_name);
}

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
    records_mark_stale(op);
    pthread_mutex_unlock(op->lock);
    if (wants_list)
        op_report_forcing(op);
    bindings_refresh_held(op);
    return KPICK_OK;
}

/* "a, b, c", for the caller to free. NULL for lack of memory. */
static char *list_impls(const kpick_op *op)
{
    size_t size = 1;
    for (const impl *each = op->impls; each; each = each->next)
        size += strlen(each->desc.name) + 2;
    char *list = calloc(size, 1);
    size_t used = 0;
    for (const impl *each = op->impls; list && each; each = each->next)
        used +=
            (size_t)snprintf(list + used, size - used, "%s%s", used ? ", " : "", each->desc.name);
    return list;
}

void op_report_forcing(kpick_op *op)
{
    char name[sizeof op->forced_name];
    pthread_mutex_lock(op->lock);
    bool unknown = op->must_check_forced_name && !op->forced;
    bool wants_list = op->must_list_impls;
    op->must_check_forced_name = op->must_list_impls = false;
    char *list = unknown || wants_list ? list_impls(op) : NULL;
    if (unknown)
        memcpy(name, op->forced_name, sizeof name);
    pthread_mutex_unlock(op->lock);

    const char *names = !list ? "(no memory to list them)" : *list ? list : "(none)";
    if (unknown)
        log_message(&op->context->log, KPICK_LOG_WARNING,
                    "cannot force \"%s\": the op \"%s\" has no such impl, and chooses as usual "
                    "among: %s",
                    name, op->name, names);
    if (wants_list)
        log_message(&op->context->log, KPICK_LOG_WARNING, "the impls of \"%s\" are: %s", op->name,
                    names);
    free(list);
}

kpick_status kpick_rerace(kpick_op *op, const int64_t *shape)
{
    kpick_status status = op_check_shape(__func__, op, shape);
    if (status != KPICK_OK)
        return status;
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    if (!plan) {
        shape_record *shared;
        status = bucket_known_record(op, shape, &shared);
        return shared ? record_reopen(shared) : status;
    }
    status = binding_refresh(plan->binding);
    return status == KPICK_OK ? record_reopen(plan->binding->record) : status;
}

kpick_status kpick_rerace_all(kpick_op *op)
{
    if (!op)
        return error_null(__func__, "op");
    kpick_status status = KPICK_OK;
    for (const bucket *each = op->newest_bucket; each; each = each->older)
        for (shape_record *record = each->records; record && status == KPICK_OK;
             record = record->older)
            status = record_reopen(record);
    return status;
}

kpick_status kpick_exclude(kpick_op *op, const int64_t *shape, const char *impl_name,
                           const char *reason)
{
    kpick_status status = op_check_shape(__func__, op, shape);
    if (status != KPICK_OK)
        return status;
    const impl *named = impl_name ? op_impl_named(op, impl_name) : NULL;
    if (!named)
        return error_set(KPICK_ERROR_NOT_FOUND, "the op \"%s\" has no impl \"%.300s\" to exclude",
                         op->name, impl_name ? impl_name : "");
    binding *bound;
    shape_record *record;
    status = binding_get(op, shape, &bound);
    if (status == KPICK_OK)
        status = binding_lock(bound, &record);
    if (status != KPICK_OK)
        return status;
    candidate *excluded = record_candidate_for(record, named);
    if (excluded) {
        candidate_exclude(excluded, KPICK_STATE_FAILED, reason ? reason : "it was excluded");
        record->is_agreed = false;
        record_publish(record);
    }
    pthread_mutex_unlock(op->lock);
    if (bound->serve_only && binding_lock_ready(bound, &record) == KPICK_OK)
        pthread_mutex_unlock(op->lock);
    return KPICK_OK;
}
