#include "cli/base/workshop.h"

#include <dlfcn.h>

void *workshop_load_plugin(const char *name)
{
    /* dlopen would look for a bare name everywhere but here. */
    void *library = dlopen(strchr(name, '/') ? name : TEXT("./%s", name), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        refuse("cannot load the plugin: %s", dlerror());
    return library;
}

static suite_filler *load_plugin(const char *name)
{
    union {
        void *object;
        suite_filler *function;
    } init = {dlsym(workshop_load_plugin(name), "kpick_plugin_init")};
    if (!init.object)
        refuse("the plugin %.900s exports no kpick_plugin_init; define it after including "
               "<kpick/suite.h>",
               name);
    return init.function;
}

/* To an application a lost cache is only a warning, but it is what a command was run for. */
static void log_beside_progress(kpick_log_level level, const char *message, void *user)
{
    (void)user;
    own_state->lost_output |=
        level == KPICK_LOG_WARNING &&
        (strstr(message, " cannot be written: ") || strstr(message, " is not stored in "));
    progress_end();
    complain("%s", message);
}

kpick_context_options sealed_options(void)
{
    return (kpick_context_options){sizeof(kpick_context_options), .cache_path = "", .force = "",
                                   .shipped_cache_path = "", .shape_log_path = ""};
}

kpick_context *sealed_context(void)
{
    const kpick_context_options options = sealed_options();
    kpick_context *context = NULL;
    must(kpick_context_create(&options, &context));
    return context;
}

kpick_status workshop_add_threaded(const workshop *shop, uint32_t threads)
{
    static const char *const names[] = {"sgemm", "sgemm_nt", "linear", "attention"};
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < LENGTH_OF(names) && status == KPICK_OK; i++) {
        kpick_op *op;
        if (kpick_op_find(shop->context, names[i], &op) == KPICK_OK)
            status = kpick_ops_add_threaded(op, threads);
    }
    return status;
}

/* An op that a plugin left on the CPU must not pass for a GPU's. */
static void keep_cases_on(const kpick_device *device, kpick_suite *suite, bool keeps_strays)
{
    kpick_arch arch = kpick_device_describe(device)->arch;
    const kpick_op *op, *stray = NULL;
    bool any_is_there = false;
    for (size_t i = 0; arch != KPICK_ARCH_CPU && (op = kpick_suite_op_at(suite, i)); i++) {
        if (kpick_op_device(op) == device) {
            any_is_there = true;
        } else {
            if (!keeps_strays)
                kpick_suite_clear_cases(suite, op);
            stray = op;
        }
    }
    if (stray && !any_is_there)
        give_up(EXIT_ABSENT,
                "the op \"%s\" is not on the %s device; pass `device` in its kpick_op_desc",
                kpick_op_name(stray), kpick_arch_name(arch));
}

workshop workshop_open(const workshop_request *request, suite_filler *bundled)
{
    worker_step("loading the plugin");
    suite_filler *fill = request->plugin ? load_plugin(request->plugin) : bundled;
    if (request->threads && (request->plugin || !same(request->arch, "cpu")))
        refuse("--threads is for the bundled ops on the cpu arch");
    workshop shop;
    worker_step("opening the device");
    kpick_status status = kpick_device_open(request->arch, &shop.device);
    if (status != KPICK_OK)
        give_up(status == KPICK_ERROR_ABSENT    ? EXIT_ABSENT
                : status == KPICK_ERROR_INVALID ? EXIT_USAGE
                                                : EXIT_FAILED,
                "--arch %.100s: %s", request->arch, kpick_last_error());
    COPY(own_state->device, kpick_device_describe(shop.device)->name);

    kpick_context_options options = sealed_options();
    options.cache_path = request->cache ? request->cache : "";
    options.cache_tag = request->tag;
    options.log = log_beside_progress;
    if (kpick_context_create(&options, &shop.context) != KPICK_OK)
        refuse("%s", kpick_last_error());
    must(kpick_suite_create(&shop.offered));

    const char *step = request->plugin ? "running kpick_plugin_init" : "creating the bundled ops";
    worker_step("%s", step);
    kpick_set_error(KPICK_OK, "");
    status = fill ? fill(shop.context, shop.device, shop.offered) : KPICK_OK;
    if (status == KPICK_OK && request->threads)
        status = workshop_add_threaded(&shop, (uint32_t)request->threads);
    worker_step("%s", "");
    if (status != KPICK_OK)
        give_up(status == KPICK_ERROR_ABSENT ? EXIT_ABSENT : EXIT_FAILED, "%s failed: %s", step,
                *kpick_last_error() ? kpick_last_error() : kpick_status_name(status));
    keep_cases_on(shop.device, shop.offered, request->keeps_cpu_cases);
    return shop;
}

void workshop_close(const workshop *shop)
{
    kpick_suite_destroy(shop->offered);
    kpick_context_destroy(shop->context);
    kpick_device_close(shop->device);
}

kpick_op *op_named(const kpick_suite *suite, const char *name)
{
    kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(suite, i)); i++)
        if (strcmp(kpick_op_name(op), name) == 0)
            break;
    return op;
}

void refuse_op(const kpick_suite *suite, const char *name)
{
    word_list known = {0};
    const kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(suite, i)); i++)
        word_list_add(&known, kpick_op_name(op));
    refuse("there is no op \"%.200s\"; choose from %s", name,
           *known.text ? known.text : "none: the plugin added no op to the suite");
}

kpick_policy policy_of(kpick_op *op)
{
    kpick_policy policy = {.struct_size = sizeof policy};
    must(kpick_op_get_policy(op, &policy));
    return policy;
}
