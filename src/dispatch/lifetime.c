/* Creating ops, adding their impls, and the end of ops and contexts. */
#include "dispatch/lifetime.h"

#include <stdio.h>
#include <stdlib.h>

#include "dispatch/calibration_list.h"
#include "dispatch/index.h"
#include "dispatch/live.h"
#include "dispatch/pending.h"
#include "dispatch/plan.h"
#include "dispatch/store.h"
#include "dispatch/usage.h"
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
    const char *fault = whole.shape_names ? text_label_fault(whole.shape_names) : NULL;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "shape_names of \"%s\" %s", whole.name, fault);

    kpick_op *op = calloc(1, sizeof *op);
    if (!op)
        return error_no_memory("creating an op");
    snprintf(op->name, sizeof op->name, "%s", whole.name);
    snprintf(op->shape_names, sizeof op->shape_names, "%s",
             whole.shape_names ? whole.shape_names : "");
    op->rank = whole.rank;
    op->reset = whole.reset;
    op->user = whole.user;
    op->context = context;
    op->device = device_is_gpu(whole.device) ? whole.device : NULL;
    op->lock = lock_from_pool();
    op->enter = live_enter;
    op->enter_serve_only = live_enter_serve_only;
    op->watch_random = context->seed;
    /* An application's clock need not count the time that the model takes. */
    /* Twice what it is in a loop, since real calls leave the model's memory cold. */
    double ns_per_effort = context_has_own_clock(context) ? 0 : 2;
    op->model = (learner){.rank = op->rank, .ns_per_effort = ns_per_effort};
    kpick_op_set_policy(op, NULL);

    status = table_init(&op->plans) && table_init(&op->records.met)
                 ? context_add_op(context, op)
                 : error_no_memory("creating an op");
    if (status != KPICK_OK) {
        table_free(&op->plans);
        table_free(&op->records.met);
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
    store_model(op, true);
    usage_finish_log(op);
    index_destroy(op);
    bindings_destroy(op);
    for (impl *each = op->points, *next; each; each = next) {
        next = each->next;
        free(each);
    }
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
    learner_reset(&op->model);
    free(op->buckets);
    free(op->check ? op->check->passes : NULL);
    free(op->check);
    free(op);
}

void kpick_context_destroy(kpick_context *context)
{
    if (!context)
        return;
    /* Newest first, since an impl's destroy may use or destroy an older op. */
    while (context->ops)
        kpick_op_destroy(ELMT_FROM_HH(context->ops->hh.tbl, context->ops->hh.tbl->tail));
    for (size_t i = 0; i < context->forced.count; i++)
        if (!context->forced.rules[i].used)
            log_message(&context->log, KPICK_LOG_WARNING,
                        "KPICK_FORCE names the op \"%s\", which this context never had",
                        context->forced.rules[i].op);
    context_free(context);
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
    copy->need = &copy->own_need;
    copy->code = build_id_of((uintptr_t)desc->run);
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
    op->model.patience = 0;
    if (is_default)
        op->declared_default = added;
    op->forced = points_find_named(op, op->forced_name);
    return KPICK_OK;
}

kpick_status op_add(kpick_op *op, const kpick_impl_desc *desc, const kpick_space_desc *space,
                    const space_hooks *hooks)
{
    kpick_status status = check_impl(desc);
    if (status != KPICK_OK)
        return status;
    impl *added = copy_impl(desc);
    if (!added)
        return error_no_memory("adding an impl");
    added->space = space;

    pthread_mutex_lock(op->lock);
    op->spaces = hooks ? hooks : op->spaces;
    status = append_impl(op, added);
    if (status == KPICK_OK) {
        plans_follow_change(op);
        return KPICK_OK;
    }
    pthread_mutex_unlock(op->lock);
    free(added);
    return status;
}

kpick_status kpick_op_add(kpick_op *op, const kpick_impl_desc *desc)
{
    if (!op || !desc)
        return error_null(__func__, op ? "desc" : "op");
    kpick_impl_desc whole;
    kpick_status status = SIZED_READ(kpick_impl_desc, desc, run, &whole);
    return status == KPICK_OK ? op_add(op, &whole, NULL, NULL) : status;
}
