/* A context's decisions, to and from memory. */

#include "device/cpu_identity.h"
#include "dispatch/plan.h"
#include "dispatch/points.h"
#include "dispatch/store.h"

/* A context with no file has no cache until it needs one. */
static kpick_status open_cache(kpick_context *context)
{
    if (context->cache)
        return KPICK_OK;
    cache *made;
    kpick_status status = cache_open(NULL, &context->log, &made);
    if (status != KPICK_OK)
        return status;
    const char *cpu = cpu_identity();
    pthread_mutex_lock(context->lock);
    if (!context->cache) {
        context->cpu = cpu;
        context->cache = made;
        context->has_unstored_decisions = true;
        made = NULL;
    }
    pthread_mutex_unlock(context->lock);
    cache_close(made);
    return KPICK_OK;
}

static kpick_status store_decisions(kpick_op *op, void *unused)
{
    (void)unused;
    for (shape_record *each = op->records.kept; each && op->context->has_unstored_decisions;
         each = each->next)
        store_decision(each);
    for (const impl *each = first_space(op->impls); each && op->context->has_unstored_decisions;
         each = first_space(each->next))
        op->spaces->store_searches(op, each);
    store_model(op, true);
    return KPICK_OK;
}

kpick_status kpick_cache_export(kpick_context *context, char **text, size_t *size)
{
    if (!text)
        return error_null(__func__, "text");
    *text = NULL;
    if (!context || !size)
        return error_null(__func__, context ? "size" : "context");
    kpick_status status = open_cache(context);
    if (status == KPICK_OK)
        status = context_visit_ops(context, store_decisions, NULL);
    if (status != KPICK_OK)
        return status;
    context->has_unstored_decisions = false;
    return cache_export(context->cache, text, size);
}

/* Not a collective op, whose other ranks may have imported nothing. */
static kpick_status look_again(kpick_op *op, void *unused)
{
    (void)unused;
    if (op->is_collective)
        return KPICK_OK;
    pthread_mutex_lock(op->lock);
    plans_follow_change(op);
    return KPICK_OK;
}

kpick_status kpick_cache_import(kpick_context *context, const char *text, size_t size)
{
    if (!context || (!text && size > 0))
        return error_null(__func__, context ? "text" : "context");
    kpick_status status = open_cache(context);
    if (status == KPICK_OK)
        status = cache_import(context->cache, text ? text : "", size);
    if (status != KPICK_OK)
        return status;
    context->imports++;
    context->news++;
    return context_visit_ops(context, look_again, NULL);
}
