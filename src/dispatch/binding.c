#include "dispatch/binding.h"

#include <stdlib.h>
#include <utlist.h>

#include "dispatch/bucket.h"

/* A binding is one block: the plan, its first route, and itself. */

static size_t plan_size(const kpick_op *op)
{
    return (sizeof(kpick_plan) + op->rank * sizeof(int64_t) + 15) / 16 * 16;
}

static size_t block_size(const kpick_op *op)
{
    return plan_size(op) + sizeof(route) + sizeof(binding);
}

static binding *lay_out(kpick_op *op, const int64_t *shape, kpick_plan *plan)
{
    if (!plan)
        return NULL;
    for (size_t i = 0; i < op->rank; i++)
        plan->shape[i] = shape[i];
    route *first_route = (route *)(void *)((char *)plan + plan_size(op));
    binding *bound = (binding *)(void *)(first_route + 1);
    bound->op = op;
    bound->plan = plan;
    bound->routes = first_route;
    bound->entry.target = (kpick_target){.run = op->enter, .launch.user = bound};
    plan->binding = bound;
    plan->ready = &bound->entry.target;
    return bound;
}

binding *binding_get(kpick_op *op, const int64_t *shape)
{
    binding *bound = binding_find(op, shape);
    if (bound)
        return bound;
    bound = lay_out(op, shape, table_allocate(&op->plans, block_size(op)));
    return bound && table_insert(&op->plans, bound->plan, op->rank) ? bound : NULL;
}

binding *binding_create_loose(kpick_op *op, const int64_t *shape)
{
    binding *bound = lay_out(op, shape, calloc(1, block_size(op)));
    if (bound)
        DL_APPEND(op->loose_bindings, bound);
    return bound;
}

void binding_destroy_loose(binding *bound)
{
    DL_DELETE(bound->op->loose_bindings, bound);
    free(bound->plan);
}

void bindings_destroy(kpick_op *op)
{
    for (binding *each = op->loose_bindings, *next; each; each = next) {
        next = each->next;
        free(each->plan);
    }
    for (size_t i = 0; i < op->plans.count; i++) {
        binding *bound = op->plans.in_order[i]->binding;
        for (route *each = bound->routes->next, *next; each; each = next) {
            next = each->next;
            free(each);
        }
        free(bound->serve_only);
    }
    table_free(&op->plans);
}

route route_to(candidate *runner, const int64_t *shape, uint32_t *countdowns)
{
    route way = {.target = impl_target(runner->impl, shape, runner->prepared), .runner = runner};
    way.target.countdowns = countdowns;
    return way;
}

/* `otherwise` for no runner, one that may not suit this shape of its bucket, or lack of memory: the
 * entry does the same more slowly. */
static const kpick_target *target_for(binding *bound, candidate *runner, uint32_t *countdowns,
                                      const kpick_target *otherwise)
{
    const impl *family = runner && bound->op->buckets ? runner->impl->family : NULL;
    route *way = runner && !(family && family->space->allows) &&
                         candidate_is_vouched(runner, binding_shape(bound))
                     ? bound->routes
                     : NULL;
    while (way && way->runner && (way->runner != runner || way->target.countdowns != countdowns)) {
        if (!way->next)
            way->next = calloc(1, sizeof *way);
        way = way->next;
    }
    if (way && !way->runner)
        *way = route_to(runner, binding_shape(bound), countdowns);
    return way ? &way->target : otherwise;
}

/* A serve-only plan's entry lies where another plan has its shape. */
static const kpick_target *entry_of(const kpick_plan *serve_only)
{
    return (const kpick_target *)(const void *)(serve_only + 1);
}

static void publish(binding *bound, const shape_record *record)
{
    /* The shape log counts each call. */
    bool is_current = !record->stale && !bound->op->device && !bound->op->context->shape_log &&
                      (!bound->op->buckets || bound->impls_seen == record->impls_seen);
    candidate *winner = is_current && !record->has_trigger && record->calls_to_retry <= 0
                            ? record->locked_in
                            : NULL;
    bound->plan->ready = target_for(bound, winner, record->countdowns, &bound->entry.target);
    kpick_plan *serve_only = bound->serve_only;
    bound->op->usage.has_uncounted |= (winner && !record->countdowns) || (serve_only && is_current);
    if (serve_only)
        serve_only->ready =
            target_for(bound, is_current ? record->server : NULL, NULL, entry_of(serve_only));
}

void bindings_publish(const shape_record *record)
{
    for (const attachment *each = record->attachments; each; each = each->next)
        if (each->bound->record == record)
            publish(each->bound, record);
}

bool binding_attach(binding *bound, shape_record *record, uint32_t impls_seen)
{
    if (bound->record != record) {
        attachment *added = malloc(sizeof *added);
        if (!added)
            return false;
        *added = (attachment){bound, record->attachments};
        record->attachments = added;
        bound->record = record;
    }
    bound->impls_seen = impls_seen;
    publish(bound, record);
    return true;
}

bool binding_add_serve_only(binding *bound)
{
    kpick_plan *plan = bound->serve_only ? bound->serve_only : malloc(sizeof *plan + sizeof(route));
    if (plan && plan != bound->serve_only) {
        *(route *)(void *)(plan + 1) =
            (route){.target = {.run = bound->op->enter_serve_only, .launch.user = bound}};
        plan->binding = bound;
        atomic_init(&plan->ready, entry_of(plan));
        bound->serve_only = plan;
        publish(bound, bound->record);
    }
    return plan != NULL;
}

void record_mark_stale(shape_record *record)
{
    record->stale = true;
    record->locked_in = NULL;
    for (const attachment *each = record->attachments; each; each = each->next) {
        binding *bound = each->bound;
        kpick_plan *serve_only = bound->serve_only;
        if (bound->record != record)
            continue;
        bound->plan->ready = &bound->entry.target;
        if (serve_only)
            serve_only->ready = entry_of(serve_only);
    }
    /* Again: a thread that holds the lock may have seen the first, and published in between. */
    record->stale = true;
}
