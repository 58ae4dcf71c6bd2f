#include "dispatch/loose_plan.h"

#include <stdlib.h>

#include "dispatch/record.h"

/* The plan follows it in memory. */
struct loose_plan {
    route entry;
    kpick_op *op;
    struct loose_plan *next, **link; /* what points to this one */
};

static struct loose_plan *owner_of(const kpick_plan *plan)
{
    const kpick_target *entry = plan->ready;
    return entry->launch.user;
}

kpick_status loose_plan_call(const kpick_plan *plan, void *args, void *stream)
{
    return kpick_call_on(owner_of(plan)->op, plan->shape, args, stream);
}

static int enter(void *args, const kpick_launch *launch)
{
    const struct loose_plan *owner = launch->user;
    return (int)loose_plan_call((const kpick_plan *)(const void *)(owner + 1), args, NULL);
}

kpick_status loose_plan_create(kpick_op *op, const int64_t *shape, kpick_plan **out)
{
    struct loose_plan *owner =
        calloc(1, sizeof *owner + sizeof(kpick_plan) + op->rank * sizeof *shape);
    if (!owner)
        return error_no_memory("making a plan");
    owner->entry.target = (kpick_target){.run = enter, .launch.user = owner};
    owner->op = op;
    kpick_plan *plan = (kpick_plan *)(void *)(owner + 1);
    plan->ready = &owner->entry.target;
    for (size_t i = 0; i < op->rank; i++)
        plan->shape[i] = shape[i];
    pthread_mutex_lock(op->lock);
    owner->next = op->loose_plans;
    if (owner->next)
        owner->next->link = &owner->next;
    owner->link = &op->loose_plans;
    op->loose_plans = owner;
    pthread_mutex_unlock(op->lock);
    *out = plan;
    return KPICK_OK;
}

void loose_plan_destroy(kpick_plan *plan)
{
    struct loose_plan *owner = owner_of(plan);
    pthread_mutex_lock(owner->op->lock);
    *owner->link = owner->next;
    if (owner->next)
        owner->next->link = owner->link;
    pthread_mutex_unlock(owner->op->lock);
    free(owner);
}

void loose_plans_destroy(kpick_op *op)
{
    for (struct loose_plan *each = op->loose_plans, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}
