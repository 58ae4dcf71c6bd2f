#include "dispatch/binding.h"

#include <stdlib.h>

#include "dispatch/bucket.h"
#include "dispatch/live.h"
#include "dispatch/prepare.h"
#include "dispatch/serve_only.h"

/* One block: the plan, its first route, and the binding. */
static binding *create_binding(kpick_op *op, const int64_t *shape)
{
    size_t plan_size = (sizeof(kpick_plan) + op->rank * sizeof *shape + 15) / 16 * 16;
    kpick_plan *plan = table_allocate(&op->plans, plan_size + sizeof(own_route) + sizeof(binding));
    if (!plan)
        return NULL;
    for (size_t i = 0; i < op->rank; i++)
        plan->shape[i] = shape[i];
    own_route *first_route = (own_route *)(void *)((char *)plan + plan_size);
    binding *bound = (binding *)(void *)(first_route + 1);
    bound->op = op;
    bound->plan = plan;
    bound->routes = first_route;
    bound->entry.target = (kpick_target){.run = live_enter, .launch.user = bound};
    plan->binding = bound;
    plan->ready = &bound->entry.target;
    return bound;
}

void binding_destroy(binding *bound)
{
    for (own_route *each = bound->routes->next, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free(bound->serve_only);
}

/* Needs the lock. `record` is NULL where shapes have no buckets. */
static binding *insert_binding(kpick_op *op, const int64_t *shape, shape_record *record,
                               uint32_t impls_seen)
{
    record = record ? record : bucket_of_one(op, shape);
    binding *bound = record ? create_binding(op, shape) : NULL;
    if (!bound)
        return NULL;
    bound->record = record;
    bound->impls_seen = impls_seen;
    if (!table_insert(&op->plans, bound->plan, op->rank)) {
        binding_destroy(bound);
        return NULL;
    }
    bound->next_in_bucket = record->bucket->bindings;
    record->bucket->bindings = bound;
    op_update_fullness(op);
    binding_publish(bound);
    return bound;
}

kpick_status binding_get(kpick_op *op, const int64_t *shape, binding **out)
{
    const kpick_plan *plan = table_find(&op->plans, shape, op->rank);
    shape_record *record = NULL;
    uint32_t impls_seen = 0;
    if (!plan && op->buckets) {
        kpick_status status = bucket_find_record(op, shape, true, &record, &impls_seen);
        if (status != KPICK_OK)
            return status;
    }
    if (!plan) {
        pthread_mutex_lock(op->lock);
        plan = table_find(&op->plans, shape, op->rank);
        *out = plan ? plan->binding : insert_binding(op, shape, record, impls_seen);
        pthread_mutex_unlock(op->lock);
    } else {
        *out = plan->binding;
    }
    if (!*out)
        return error_no_memory("meeting a new shape");
    if (!plan && op->context->shape_log)
        shape_log_add(op->context->shape_log, op->name, shape, op->rank);
    return KPICK_OK;
}

binding *binding_at(kpick_op *op, size_t index)
{
    pthread_mutex_lock(op->lock);
    binding *bound = index < op->plans.count ? op->plans.in_order[index]->binding : NULL;
    pthread_mutex_unlock(op->lock);
    return bound;
}

kpick_status binding_refresh(binding *bound)
{
    kpick_op *op = bound->op;
    if (!op->buckets || bound->impls_seen == op->impl_count)
        return KPICK_OK;
    shape_record *record;
    uint32_t impls_seen;
    kpick_status status = bucket_find_record(op, binding_shape(bound), true, &record, &impls_seen);
    if (status != KPICK_OK)
        return status;
    pthread_mutex_lock(op->lock);
    if (impls_seen > bound->impls_seen) {
        bound->record = record;
        bound->impls_seen = impls_seen;
        binding_publish(bound);
    }
    pthread_mutex_unlock(op->lock);
    return KPICK_OK;
}

kpick_status binding_lock(binding *bound, shape_record **record)
{
    kpick_status status = binding_refresh(bound);
    *record = bound->record;
    return status == KPICK_OK ? record_lock(*record) : status;
}

kpick_status binding_lock_ready(binding *bound, shape_record **record)
{
    for (const candidate *tried = NULL;;) {
        kpick_status status = binding_lock(bound, record);
        candidate *server = status == KPICK_OK ? record_server(*record) : NULL;
        if (!server || server->is_prepared || server == tried)
            return status;
        pthread_mutex_unlock(bound->op->lock);
        tried = server;
        prepare_on_own_device(server);
    }
}

void bindings_refresh_held(kpick_op *op)
{
    binding *bound;
    shape_record *record;
    /* One that lacks memory stays stale, and its next ordinary call tries again. */
    for (size_t i = 0; (bound = binding_at(op, i)); i++)
        if (bound->holds > 0 &&
            (bound->serve_only ? binding_lock_ready : binding_lock)(bound, &record) == KPICK_OK)
            pthread_mutex_unlock(op->lock);
}

/* NULL for no source, or for lack of memory: the entry then does the same more slowly. */
static const kpick_target *own_target(binding *bound, const route *source)
{
    if (!source)
        return NULL;
    own_route *own = bound->routes;
    while (own->source && own->source != source) {
        if (!own->next)
            own->next = calloc(1, sizeof *own);
        own = own->next;
        if (!own)
            return NULL;
    }
    if (!own->source) {
        own->source = source;
        own->way = *source;
        own->way.target.launch.shape = binding_shape(bound);
    }
    return &own->way.target;
}

void binding_publish(binding *bound)
{
    const shape_record *record = bound->record;
    bool is_current = !record->stale && !bound->op->device &&
                      (!bound->op->buckets || bound->impls_seen == record->impls_seen);
    const kpick_target *ready = is_current ? own_target(bound, record->plain_route) : NULL;
    bound->plan->ready = ready ? ready : &bound->entry.target;

    kpick_plan *serve_only = bound->serve_only;
    if (serve_only) {
        const candidate *server = record->server;
        ready = is_current && server ? own_target(bound, &server->direct) : NULL;
        serve_only->ready = ready ? ready : serve_only_entry(serve_only);
    }
}

bool binding_is_first_of_record(const binding *bound)
{
    for (const binding *older = bound->next_in_bucket; older; older = older->next_in_bucket)
        if (older->record == bound->record)
            return false;
    return true;
}

void binding_unpublish(binding *bound)
{
    bound->plan->ready = &bound->entry.target;
    kpick_plan *serve_only = bound->serve_only;
    if (serve_only)
        serve_only->ready = serve_only_entry(serve_only);
}
