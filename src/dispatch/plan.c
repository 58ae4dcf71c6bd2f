#include "dispatch/plan.h"

#include "dispatch/binding.h"
#include "dispatch/failure.h"
#include "dispatch/index.h"
#include "dispatch/lookup.h"
#include "dispatch/serve.h"
#include "dispatch/shape.h"
#include "support/text.h"

kpick_status lookup_ready(kpick_op *op, const int64_t *shape, shape_record **out)
{
    for (const candidate *tried = NULL;;) {
        kpick_status status = lookup_record(op, shape, LOOKUP_TO_KEEP, out);
        if (status != KPICK_OK)
            return status;
        const binding *bound = binding_find(op, shape);
        if (bound->serve_only && !(*out)->has_serve_only)
            shape_apply(*out, (shape_event){.kind = EVENT_SERVES_ONLY});
        candidate *server = shape_server(*out);
        if (!server || candidate_is_prepared(server) || server == tried)
            return KPICK_OK;
        lookup_end(*out);
        tried = server;
        call work = {.op = op};
        if (call_enter(&work) == KPICK_OK) {
            serve_prepare(&work, server);
            call_leave(&work);
        }
    }
}

void plans_follow_change(kpick_op *op)
{
    op->serial++;
    for (shape_record *each = op->records.kept; each; each = each->next)
        record_mark_stale(each);
    /* One that lacks memory stays stale, and its next ordinary call tries again. */
    for (size_t i = 0; i < op->plans.count; i++) {
        const binding *bound = op->plans.in_order[i]->binding;
        if (bound->holds == 0 || !bound->record)
            continue;
        pthread_mutex_unlock(op->lock);
        shape_record *record;
        if ((bound->serve_only
                 ? lookup_ready(op, binding_shape(bound), &record)
                 : lookup_record(op, binding_shape(bound), LOOKUP_TO_CALL, &record)) == KPICK_OK)
            lookup_end(record);
        pthread_mutex_lock(op->lock);
    }
    pthread_mutex_unlock(op->lock);
}

/* Needs the lock. A binding lasts, so shapes that are not kept may take only half of them. Gives
 * NULL for lack of memory. */
static kpick_plan *hold_plan(shape_record *record, const int64_t *shape, bool serve_only)
{
    kpick_op *op = record->op;
    bool is_loose = op->plans.count >= op_max_shapes(op) / 2 && !binding_find(op, shape);
    binding *bound = is_loose ? binding_create_loose(op, shape) : binding_get(op, shape);
    if (!bound || (serve_only && !binding_add_serve_only(bound)))
        return NULL;
    bound->holds++;
    return serve_only ? bound->serve_only : bound->plan;
}

static kpick_status get_plan(const char *function, kpick_op *op, const int64_t *shape,
                             bool serve_only, kpick_plan **out)
{
    if (!out)
        return error_null(function, "out");
    *out = NULL;
    shape_record *record = NULL;
    kpick_status status = op_check_shape(function, op, shape);
    if (status == KPICK_OK && serve_only && op->is_collective)
        status = op_refuse_collective(op, "a serve-only plan");
    if (status == KPICK_OK)
        status = serve_only ? lookup_ready(op, shape, &record)
                            : lookup_record(op, shape, LOOKUP_TO_CALL, &record);
    if (status != KPICK_OK)
        return status;

    if (serve_only)
        shape_apply(record, (shape_event){.kind = EVENT_SERVES_ONLY});
    /* The other ranks need this one to make the call, even if only to refuse it together. */
    if (record->state == SHAPE_UNSERVABLE && !op->is_collective) {
        status = refuse_shape(record, shape);
    } else if (serve_only && !record->server) {
        status = error_set(KPICK_ERROR_IMPL_FAILED, "%s %s: no impl could be prepared to serve it",
                           RECORD_LABEL(record));
    } else {
        *out = hold_plan(record, shape, serve_only);
        status = *out ? KPICK_OK : error_no_memory("making a plan");
    }
    lookup_end(record);
    return status;
}

kpick_status kpick_plan_get(kpick_op *op, const int64_t *shape, kpick_plan **out)
{
    return get_plan(__func__, op, shape, false, out);
}

kpick_status kpick_plan_get_serve_only(kpick_op *op, const int64_t *shape, kpick_plan **out)
{
    return get_plan(__func__, op, shape, true, out);
}

void kpick_plan_release(kpick_plan *plan)
{
    if (!plan)
        return;
    binding *bound = plan->binding;
    kpick_op *op = bound->op;
    bound->holds--;
    if (binding_find(op, binding_shape(bound)) == bound)
        return;
    pthread_mutex_lock(op->lock);
    binding_destroy_loose(bound);
    pthread_mutex_unlock(op->lock);
}
