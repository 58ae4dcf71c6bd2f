/* Loads the bundled ops as a plugin, uses one, destroys it and unloads the plugin, twice over in
 * one context. */
#include <dlfcn.h>
#include <kpick/ops.h>
#include <stdio.h>

static bool use_and_unload(kpick_context *context, const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    kpick_status (*create)(kpick_context *, kpick_op **) = NULL;
    *(void **)&create = plugin ? dlsym(plugin, "kpick_sgemm_op") : NULL;

    kpick_status (*add_threaded)(kpick_op *, uint32_t) = NULL;
    *(void **)&add_threaded = plugin ? dlsym(plugin, "kpick_ops_add_threaded") : NULL;

    /* Two rows, so that OpenMP starts a worker, which outlives the plugin. */
    const float a[] = {5, 6}, b = 7;
    float c[2] = {0};
    const int64_t shape[] = {2, 1, 1};
    kpick_sgemm_args args = {sizeof args, .m = 2, .n = 1, .k = 1, .a = a, .b = &b, .c = c};
    kpick_op *op = NULL;
    kpick_plan *plan = NULL;
    if (!create || !add_threaded || create(context, &op) || add_threaded(op, 2) ||
        kpick_tune(op, shape, &args) || kpick_plan_get(op, shape, &plan) ||
        kpick_plan_call(plan, &args))
        return false;
    kpick_plan_release(plan);
    kpick_op_destroy(op);
    return c[1] == 42 && dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD);
}

int main(int argc, char **argv)
{
    kpick_context *context = NULL;
    bool worked = argc == 2 && kpick_context_create(NULL, &context) == KPICK_OK;
    for (int i = 0; i < 2 && worked; i++)
        worked = use_and_unload(context, argv[1]);
    if (!worked)
        fprintf(stderr, "the plugin did not load, run and unload: %s\n", kpick_last_error());
    kpick_context_destroy(context);
    return worked ? 0 : 1;
}
