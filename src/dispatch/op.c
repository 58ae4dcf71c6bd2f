/* Creating ops and registering their impls. */
#include "dispatch/op.h"

#include <stdio.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/loose_plan.h"
#include "dispatch/pending.h"
#include "support/error.h"
#include "support/lock.h"
#include "support/sized.h"
#include "support/text.h"

static kpick_status check_name(const char *kind, const char *name)
{
    const char *fault = text_name_fault(name);
    if (!fault)
        return KPICK_OK;
    bool too_long = name && strnlen(name, KPICK_MAX_NAME + 1) > KPICK_MAX_NAME;
    return error_set(too_long ? KPICK_ERROR_LIMIT : KPICK_ERROR_INVALID,
                     "the %s's name \"%.*s\" %s", kind, too_long ? 40 : KPICK_MAX_NAME,
                     name ? name : "", fault);
}

const impl *op_impl_named(const kpick_op *op, const char *name)
{
    const impl *each = op->impls;
    while (each && strcmp(each->desc.name, name) != 0)
        each = each->next;
    return each;
}

kpick_status op_check_unused(const kpick_op *op, const char *what)
{
    if (op->newest_bucket)
        return error_set(KPICK_ERROR_INVALID,
                         "the op \"%s\" has already met a shape, so it is too late to set %s",
                         op->name, what);
    return KPICK_OK;
}

bool impl_supports(const kpick_op *op, const impl *which, const int64_t *shape)
{
    const kpick_impl_desc *desc = &which->desc;
    bool runs_here = desc->arch == KPICK_ARCH_DEFAULT || desc->arch == KPICK_ARCH_CPU ||
                     (op->device && desc->arch == op->device->info.arch);
    return runs_here && (!desc->supports || desc->supports(shape, desc->user));
}

kpick_target impl_target(const impl *which, const int64_t *shape)
{
    return (kpick_target){
        .run = which->desc.run,
        .launch = {.struct_size = sizeof(kpick_launch), .user = which->desc.user, .shape = shape},
    };
}

kpick_status kpick_op_create(kpick_context *context, const kpick_op_desc *desc, kpick_op **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    if (!context || !desc)
        return error_null(__func__, context ? "desc" : "context");

    kpick_op_desc whole;
    kpick_status status = SIZED_READ(kpick_op_desc, desc, name, &whole);
    if (status == KPICK_OK)
        status = check_name("op", whole.name);
    if (status != KPICK_OK)
        return status;
    if (whole.rank > KPICK_MAX_RANK)
        return error_set(KPICK_ERROR_LIMIT, "the op \"%s\" has rank %zu, over the limit of %d",
                         whole.name, whole.rank, KPICK_MAX_RANK);

    kpick_op *op = calloc(1, sizeof *op);
    if (!op)
        return error_no_memory("creating an op");
    snprintf(op->name, sizeof op->name, "%s", whole.name);
    op->rank = whole.rank;
    op->reset = whole.reset;
    op->user = whole.user;
    op->context = context;
    op->device = device_is_gpu(whole.device) ? whole.device : NULL;
    op->lock = lock_from_pool();
    op_store_policy(op, &(kpick_policy){0});

    status =
        table_init(&op->plans) ? context_add_op(context, op) : error_no_memory("creating an op");
    if (status != KPICK_OK) {
        table_free(&op->plans);
        free(op);
        return status;
    }
    if (op->device)
        device_hold(op->device);
    *out = op;
    return KPICK_OK;
}

void kpick_op_destroy(kpick_op *op)
{
    if (!op)
        return;
    op_report_forcing(op);
    context_remove_op(op->context, op);
    pending_destroy(op);
    loose_plans_destroy(op);
    for (size_t i = 0; i < op->plans.count; i++)
        binding_destroy(op->plans.in_order[i]->binding);
    buckets_destroy(op);
    table_free(&op->plans);
    for (impl *each = op->impls, *next; each; each = next) {
        next = each->next;
        if (each->desc.destroy)
            each->desc.destroy(each->desc.user);
        free(each);
    }
    if (op->agreement.destroy)
        op->agreement.destroy(op->agreement.user);
    kpick_device_close(op->device);
    free(op->watch_countdowns);
    free(op->neighbours);
    free(op->check);
    free(op);
}

static kpick_status check_impl(const kpick_impl_desc *desc)
{
    kpick_status status = check_name("impl", desc->name);
    if (status != KPICK_OK)
        return status;
    const char *fault = desc->version ? text_label_fault(desc->version) : NULL;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "the version of impl \"%s\" %s", desc->name, fault);
    if (!desc->run)
        return error_set(KPICK_ERROR_INVALID, "the run function of impl \"%s\" is NULL",
                         desc->name);
    if (desc->flags & ~(KPICK_IMPL_DEFAULT | KPICK_IMPL_UNSAFE_TO_CAPTURE))
        return error_set(KPICK_ERROR_INVALID, "the flags of impl \"%s\" hold an unknown flag",
                         desc->name);
    if (desc->release && !desc->prepare)
        return error_set(KPICK_ERROR_INVALID, "impl \"%s\" has a release hook but no prepare hook",
                         desc->name);
    if (desc->arch > KPICK_ARCH_HIP)
        return error_set(KPICK_ERROR_INVALID, "the arch of impl \"%s\", %u, is not a kpick_arch",
                         desc->name, desc->arch);
    return KPICK_OK;
}

static impl *copy_impl(const kpick_impl_desc *desc)
{
    const char *version = desc->version ? desc->version : "";
    size_t name_size = strlen(desc->name) + 1, version_size = strlen(version) + 1;
    impl *copy = calloc(1, sizeof *copy + name_size + version_size);
    if (!copy)
        return NULL;
    copy->desc = *desc;
    copy->desc.name = memcpy(copy->text, desc->name, name_size);
    copy->desc.version = memcpy(copy->text + name_size, version, version_size);
    return copy;
}

static kpick_status append_impl(kpick_op *op, impl *added)
{
    const char *name = added->desc.name;
    if (op->impl_count == KPICK_MAX_IMPLS)
        return error_set(KPICK_ERROR_LIMIT, "the op \"%s\" is at the limit of %d impls", op->name,
                         KPICK_MAX_IMPLS);
    if (op_impl_named(op, name))
        return error_set(KPICK_ERROR_DUPLICATE,
                         "duplicate name: the op \"%s\" already has an impl \"%s\"", op->name,
                         name);
    bool is_default = added->desc.flags & KPICK_IMPL_DEFAULT;
    const impl *declared = op->declared_default;
    if (is_default && declared)
        return error_set(KPICK_ERROR_INVALID,
                         "\"%s\" cannot be the default impl of \"%s\": \"%s\" already is", name,
                         op->name, declared->desc.name);

    added->index = op->impl_count;
    atomic_store(op->last_impl ? &op->last_impl->next : &op->impls, added);
    op->last_impl = added;
    op->impl_count++;
    if (is_default)
        op->declared_default = added;
    if (strcmp(op->forced_name, name) == 0)
        op->forced = added;
    records_mark_stale(op);
    return KPICK_OK;
}

kpick_status kpick_op_add(kpick_op *op, const kpick_impl_desc *desc)
{
    if (!op || !desc)
        return error_null(__func__, op ? "desc" : "op");
    kpick_impl_desc whole;
    kpick_status status = SIZED_READ(kpick_impl_desc, desc, run, &whole);
    if (status == KPICK_OK)
        status = check_impl(&whole);
    if (status != KPICK_OK)
        return status;
    impl *added = copy_impl(&whole);
    if (!added)
        return error_no_memory("adding an impl");

    pthread_mutex_lock(op->lock);
    status = append_impl(op, added);
    pthread_mutex_unlock(op->lock);
    if (status == KPICK_OK)
        bindings_refresh_held(op);
    else
        free(added);
    return status;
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
    return which && (shape || op->rank == 0) && impl_supports(op, which, op->rank ? shape : NULL);
}

size_t kpick_op_shape_count(kpick_op *op)
{
    if (!op)
        return 0;
    pthread_mutex_lock(op->lock);
    size_t count = op->plans.count;
    pthread_mutex_unlock(op->lock);
    return count;
}

const int64_t *kpick_op_shape(kpick_op *op, size_t index)
{
    const binding *bound = op ? binding_at(op, index) : NULL;
    return bound ? bound->plan->shape : NULL;
}
