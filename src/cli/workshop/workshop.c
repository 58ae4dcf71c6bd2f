#include "cli/workshop/workshop.h"

#include <dlfcn.h>
#include <string.h>

#include <kpick/ops.h>

#include "cli/base/context.h"
#include "cli/base/output.h"
#include "support/error.h"
#include "support/library.h"

void *workshop_load_plugin(const char *name)
{
    /* dlopen would look for a bare name everywhere but here. */
    char path[PATH_MAX + 2];
    snprintf(path, sizeof path, "%s%s", strchr(name, '/') ? "" : "./", name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_record("cannot load the plugin: %s", dlerror());
    return library;
}

static suite_filler *load_plugin(const char *name)
{
    void *library = workshop_load_plugin(name);
    if (!library)
        return NULL;
    kpick_function init = library_function(library, "kpick_plugin_init");
    if (!init)
        error_record("the plugin %.900s exports no kpick_plugin_init; define it after including "
                     "<kpick/suite.h>",
                     name);
    return (suite_filler *)init;
}

/* To an application a lost cache is only a warning, but it is what a command was run for. */
static void log_beside_progress(kpick_log_level level, const char *message, void *user)
{
    worker_state *state = user;
    state->lost_output |= level == KPICK_LOG_WARNING && (strstr(message, " cannot be written: ") ||
                                                         strstr(message, " is not stored in "));
    progress_end(&state->meter);
    complain("%s", message);
}

static kpick_status create_context(const workshop_request *request, worker_state *state,
                                   workshop *out)
{
    kpick_context_options options = sealed_context_options();
    options.cache_path = request->cache ? request->cache : "";
    options.cache_tag = request->tag;
    options.log = log_beside_progress;
    options.log_user = state;
    return kpick_context_create(&options, &out->context);
}

kpick_status workshop_add_threaded(const workshop *shop, uint32_t threads)
{
    static const char *const names[] = {"sgemm", "sgemm_nt", "linear", "attention"};
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < sizeof names / sizeof *names && status == KPICK_OK; i++) {
        kpick_op *op;
        if (kpick_op_find(shop->context, names[i], &op) == KPICK_OK)
            status = kpick_ops_add_threaded(op, threads);
    }
    return status;
}

static exit_status exit_status_for(kpick_status status)
{
    return status == KPICK_ERROR_ABSENT    ? EXIT_ABSENT
           : status == KPICK_ERROR_INVALID ? EXIT_USAGE
                                           : EXIT_FAILED;
}

/* An op that a plugin left on the CPU must not pass for a GPU's. */
static kpick_status keep_cases_on(const kpick_device *device, kpick_suite *suite, bool keeps_strays)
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
    if (any_is_there || !stray)
        return KPICK_OK;
    return error_set(KPICK_ERROR_ABSENT,
                     "the op \"%s\" is not on the %s device; pass `device` in its kpick_op_desc",
                     kpick_op_name(stray), kpick_arch_name(arch));
}

exit_status workshop_open(const workshop_request *request, suite_filler *bundled,
                          worker_state *state, workshop *out)
{
    worker_step(state, "", "loading the plugin");
    suite_filler *fill = request->plugin ? load_plugin(request->plugin) : bundled;
    if (!fill)
        return EXIT_USAGE;
    if (request->threads && (request->plugin || strcmp(request->arch, "cpu") != 0)) {
        error_record("--threads is for the bundled ops on the cpu arch");
        return EXIT_USAGE;
    }

    worker_step(state, "", "opening the device");
    char cause[1024];
    kpick_status status = kpick_device_open(request->arch, &out->device);
    if (status != KPICK_OK) {
        snprintf(cause, sizeof cause, "%s", kpick_last_error());
        error_record("--arch %.100s: %s", request->arch, cause);
        return exit_status_for(status);
    }
    snprintf(state->device, sizeof state->device, "%s", kpick_device_describe(out->device)->name);
    status = create_context(request, state, out);
    status = status ? status : kpick_suite_create(&out->offered);
    if (status != KPICK_OK)
        return exit_status_for(status);

    const char *step = request->plugin ? "running kpick_plugin_init" : "creating the bundled ops";
    worker_step(state, "", step);
    kpick_set_error(KPICK_OK, "");
    status = fill(out->context, out->device, out->offered);
    status = status ? status : keep_cases_on(out->device, out->offered, request->keeps_cpu_cases);
    if (status == KPICK_OK && request->threads)
        status = workshop_add_threaded(out, (uint32_t)request->threads);
    if (status == KPICK_OK)
        return EXIT_HOLDS;
    snprintf(cause, sizeof cause, "%s", kpick_last_error());
    error_record("%s failed: %s", step, *cause ? cause : kpick_status_name(status));
    return status == KPICK_ERROR_ABSENT ? EXIT_ABSENT : EXIT_FAILED;
}

void workshop_close(workshop *shop)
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

word_list op_names(const kpick_suite *suite)
{
    word_list names = {0};
    const kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(suite, i)); i++)
        word_list_add(&names, kpick_op_name(op));
    return names;
}
