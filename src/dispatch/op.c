/* Questions about an op and its impls. */
#include "dispatch/op.h"

#include <stdio.h>
#include <stdlib.h>

impl *op_impl_named(const kpick_op *op, const char *name)
{
    for (int list = 0; list < 2; list++)
        for (impl *each = list ? op->points : op->impls; each; each = each->next)
            if (strcmp(each->desc.name, name) == 0)
                return each;
    return NULL;
}

kpick_status op_check_unused(const kpick_op *op, const char *what)
{
    if (op->is_used)
        return error_set(KPICK_ERROR_INVALID,
                         "the op \"%s\" has already met a shape, so it is too late to set %s",
                         op->name, what);
    return KPICK_OK;
}

bool impl_supports(const kpick_op *op, const impl *which, const int64_t *shape)
{
    const kpick_space_desc *space = impl_or_space(which)->space;
    if (space)
        return which->point && (!space->allows || space->allows(which->point, shape, space->user));
    const kpick_impl_desc *desc = &which->desc;
    bool runs_here = desc->arch == KPICK_ARCH_DEFAULT || desc->arch == KPICK_ARCH_CPU ||
                     (op->device && desc->arch == op->device->info.arch);
    return runs_here && (!desc->supports || desc->supports(shape, desc->user));
}

int impl_prepare(const impl *which, const int64_t *shape, void **state)
{
    const kpick_impl_desc *desc = &which->desc;
    if (which->point)
        return which->family->space->prepare(which->point, shape, desc->user, state);
    return desc->prepare ? desc->prepare(shape, desc->user, state) : 0;
}

kpick_target impl_target(const impl *which, const int64_t *shape, void *state)
{
    return (kpick_target){
        .run = which->desc.run,
        .launch = {.struct_size = sizeof(kpick_launch),
                   .user = which->desc.user,
                   .shape = shape,
                   .state = state},
    };
}

kpick_status op_refuse_collective(const kpick_op *op, const char *what)
{
    return error_set(
        KPICK_ERROR_INVALID,
        "the op \"%s\" cannot be collective and have %s: its ranks could then run different impls",
        op->name, what);
}

uint64_t op_trigger_time(const kpick_op *op)
{
    return op->has_time_trigger ? host_clock_now(&op->context->clock) : 0;
}

uint32_t *op_countdowns(kpick_op *op, bool is_cached, unsigned bits)
{
    const size_t words = 2 * (size_t)WATCH_WORDS;
    if (!op->watch_countdowns) {
        op->watch_countdowns = aligned_alloc(64, words * sizeof(uint32_t));
        for (size_t i = 0; op->watch_countdowns && i < words; i++)
            op->watch_countdowns[i] = 1U << i % WATCH_PERIODS;
    }
    return op->watch_countdowns ? op->watch_countdowns + (is_cached ? WATCH_WORDS : 0) + bits
                                : NULL;
}

const char *timing_clock_name(timing method)
{
    return method.clock == TIMED_ON_HOST     ? "wall"
           : method.clock == TIMED_BY_EVENTS ? "events"
                                             : "synchronised wall";
}

timing timing_for(const kpick_op *op, const kpick_policy *policy, bool has_host_impl)
{
    if (!op->device)
        return (timing){TIMED_ON_HOST, policy->flags & KPICK_POLICY_FLUSH_CACHES};
    bool by_wall = has_host_impl || op->is_collective || policy->clock == KPICK_CLOCK_WALL ||
                   op->device->info.event_resolution_ns == 0;
    return (timing){by_wall ? TIMED_BY_SYNCHRONISED_WALL : TIMED_BY_EVENTS,
                    policy->flags & KPICK_POLICY_FLUSH_CACHES};
}

void op_set_forced_name(kpick_op *op, const char *name)
{
    snprintf(op->forced_name, sizeof op->forced_name, "%s", name ? name : "");
    op->must_check_forced_name = name != NULL;
    op->has_forcing_news = true;
    op->forced = op_impl_named(op, op->forced_name);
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
    if (!op->has_forcing_news)
        return;
    pthread_mutex_lock(op->lock);
    op->has_forcing_news = false;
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

const char *kpick_op_name(const kpick_op *op)
{
    return op ? op->name : NULL;
}

kpick_device *kpick_op_device(const kpick_op *op)
{
    return op ? op->device : NULL;
}

size_t kpick_op_rank(const kpick_op *op)
{
    return op ? op->rank : 0;
}

size_t kpick_op_impl_count(const kpick_op *op)
{
    return op ? op->impl_count : 0;
}

static const impl *impl_at(const kpick_op *op, size_t index)
{
    const impl *each = op ? op->impls : NULL;
    while (each && each->index != index)
        each = each->next;
    return each;
}

const char *kpick_op_impl_name(const kpick_op *op, size_t index)
{
    const impl *which = impl_at(op, index);
    return which ? which->desc.name : NULL;
}

bool kpick_op_impl_supports(const kpick_op *op, size_t index, const int64_t *shape)
{
    const impl *which = impl_at(op, index);
    return which && (shape || op->rank == 0) &&
           (which->space || impl_supports(op, which, op->rank ? shape : NULL));
}
