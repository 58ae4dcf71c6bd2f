#include "dispatch/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "device/cpu_identity.h"
#include "dispatch/calibration_list.h"
#include "dispatch/op.h"
#include "measure/stall.h"
#include "support/error.h"
#include "support/lock.h"
#include "support/sized.h"
#include "support/text.h"

static void set_log_level(logger *log, kpick_log_level chosen)
{
    static const struct {
        const char *word;
        kpick_log_level level;
    } levels[] = {
        {"off", KPICK_LOG_OFF},   {"warning", KPICK_LOG_WARNING}, {"warn", KPICK_LOG_WARNING},
        {"info", KPICK_LOG_INFO}, {"debug", KPICK_LOG_DEBUG},
    };
    log->level = chosen ? chosen : KPICK_LOG_WARNING;
    const char *word = secure_getenv("KPICK_LOG");
    if (chosen || !word || !*word)
        return;
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        if (strcasecmp(word, levels[i].word) == 0) {
            log->level = levels[i].level;
            return;
        }
    }
    log_message(log, KPICK_LOG_WARNING,
                "KPICK_LOG=\"%.100s\" is not one of off, warning, info and debug", word);
}

static kpick_status check_options(const kpick_context_options *options)
{
    if (options->log_level > KPICK_LOG_DEBUG)
        return error_set(KPICK_ERROR_INVALID, "log_level %u is not a kpick_log_level",
                         options->log_level);
    if (options->flags & ~(KPICK_CONTEXT_FROZEN | KPICK_CONTEXT_CACHE_PROVISIONAL))
        return error_set(KPICK_ERROR_INVALID, "the context's flags 0x%x hold an unknown flag",
                         options->flags);
    const char *fault = options->cache_tag ? text_label_fault(options->cache_tag) : NULL;
    if (fault)
        return error_set(KPICK_ERROR_INVALID, "cache_tag %s", fault);
    return KPICK_OK;
}

/* NULL for none. */
static const char *path_from(const char *option, const char *variable)
{
    const char *path = option ? option : secure_getenv(variable);
    return path && *path ? path : NULL;
}

static kpick_status open_files(kpick_context *context, const kpick_context_options *options)
{
    const char *writable = path_from(options->cache_path, "KPICK_CACHE");
    const char *shipped = path_from(options->shipped_cache_path, "KPICK_SHIPPED_CACHE");
    const char *shapes = path_from(options->shape_log_path, "KPICK_SHAPE_LOG");
    kpick_status status = KPICK_OK;
    if (writable || shipped) {
        cache *opened = NULL;
        status = cache_open(writable, &context->log, &opened);
        context->cache = opened;
        context->cpu = cpu_identity();
        calibrations_load(context);
    }
    if (status == KPICK_OK && shipped)
        status = cache_add_shipped(context->cache, shipped);
    if (status == KPICK_OK && shapes)
        status = shape_log_open(shapes, &context->log, &context->shape_log);
    return status;
}

static kpick_status set_up(kpick_context *context, const kpick_context_options *options)
{
    context->clock.now_ns = options->now_ns;
    context->clock.stalled_ns = options->stalled_ns;
    context->clock.user = options->clock_user;
    atomic_init(&context->clock.read_cost_ns, -1);
    context->log = (logger){.write = options->log, .user = options->log_user};
    set_log_level(&context->log, (kpick_log_level)options->log_level);
    context->seed = options->seed;
    context->frozen = options->flags & KPICK_CONTEXT_FROZEN;
    context->lock = lock_from_pool();
    if (options->cache_tag)
        snprintf(context->cache_tag, sizeof context->cache_tag, "%s", options->cache_tag);

    kpick_status status =
        options->force ? force_parse(options->force, "options.force", &context->forced)
                       : force_parse(secure_getenv("KPICK_FORCE"), "KPICK_FORCE", &context->forced);
    return status == KPICK_OK ? open_files(context, options) : status;
}

void context_free(kpick_context *context)
{
    cache_close(context->cache);
    shape_log_close(context->shape_log);
    calibrations_free(context);
    force_free(&context->forced);
    free(context);
    stall_release();
}

kpick_status kpick_context_create(const kpick_context_options *options, kpick_context **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;

    kpick_context_options whole;
    kpick_status status = SIZED_READ(kpick_context_options, options, cache_path, &whole);
    if (status == KPICK_OK)
        status = check_options(&whole);
    if (status != KPICK_OK)
        return status;

    kpick_context *context = calloc(1, sizeof *context);
    if (!context)
        return error_no_memory("creating a context");
    stall_hold();
    status = set_up(context, &whole);
    if (status == KPICK_OK)
        *out = context;
    else
        context_free(context);
    return status;
}

/* Returns its length. The name has been checked. */
static size_t make_key(char *key, const kpick_device *device, const char *name)
{
    uintptr_t address = device_is_gpu(device) ? (uintptr_t)device : 0;
    size_t length = strlen(name);
    memcpy(key, &address, sizeof address);
    memcpy(key + sizeof address, name, length + 1);
    return sizeof address + length;
}

/* These three keep uthash's macros, which expand to hundreds of lines, out of other functions. */

static kpick_op *find_op(const kpick_context *context, const kpick_device *device, const char *name)
{
    kpick_op *op = NULL;
    char key[sizeof op->key];
    unsigned length = (unsigned)make_key(key, device, name);
    HASH_FIND(hh, context->ops, key, length, op);
    return op;
}

static bool insert_op(kpick_context *context, kpick_op *op)
{
    unsigned length = (unsigned)make_key(op->key, op->device, op->name);
    HASH_ADD_KEYPTR(hh, context->ops, op->key, length, op);
    return op->hh.tbl != NULL;
}

void context_remove_op(kpick_context *context, kpick_op *op)
{
    pthread_mutex_lock(context->lock);
    HASH_DEL(context->ops, op);
    pthread_mutex_unlock(context->lock);
}

kpick_status context_add_op(kpick_context *context, kpick_op *op)
{
    kpick_status status = KPICK_OK;
    pthread_mutex_lock(context->lock);
    force_rule *rule = force_find(&context->forced, op->name);
    if (find_op(context, op->device, op->name)) {
        status = error_set(KPICK_ERROR_DUPLICATE,
                           "duplicate name: the context already has an op \"%s\"", op->name);
    } else if (!insert_op(context, op)) {
        status = error_no_memory("registering an op");
    } else if (rule) {
        rule->used = true;
        op->must_list_impls = rule->wants_list;
        op_set_forced_name(op, rule->impl);
    }
    pthread_mutex_unlock(context->lock);
    return status;
}

kpick_status kpick_op_find(kpick_context *context, const char *name, kpick_op **out)
{
    return kpick_op_find_on(context, NULL, name, out);
}

kpick_status kpick_op_find_on(kpick_context *context, const kpick_device *device, const char *name,
                              kpick_op **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    if (!context || !name)
        return error_null(__func__, context ? "name" : "context");

    pthread_mutex_lock(context->lock);
    *out = text_name_fault(name) ? NULL : find_op(context, device, name);
    pthread_mutex_unlock(context->lock);
    return *out ? KPICK_OK
                : error_set(KPICK_ERROR_NOT_FOUND, "the context has no op \"%.300s\" on %s", name,
                            device_is_gpu(device) ? "that device" : "the CPU");
}

kpick_status context_visit_ops(kpick_context *context,
                               kpick_status (*visit)(kpick_op *op, void *user), void *user)
{
    pthread_mutex_lock(context->lock);
    size_t count = 0;
    kpick_op **ops = calloc(HASH_COUNT(context->ops) + 1, sizeof *ops);
    for (kpick_op *op = context->ops; ops && op; op = op->hh.next)
        ops[count++] = op;
    pthread_mutex_unlock(context->lock);
    if (!ops)
        return error_no_memory("listing the ops");
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < count && status == KPICK_OK; i++)
        status = visit(ops[i], user);
    free(ops);
    return status;
}
