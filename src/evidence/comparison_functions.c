/* kpick_compare_functions: two plain functions as the impls of an op of their own. */
#include "dispatch/context.h"
#include "evidence/comparison.h"
#include "support/error.h"

typedef struct {
    void (*run)(void *args);
} plain_function;

static int run_function(void *args, const kpick_launch *launch)
{
    ((const plain_function *)launch->user)->run(args);
    return 0;
}

/* The environment must not steer it, and the caller's context must not gain an op. */
static kpick_status create_own_context(const kpick_context *like, kpick_context **out)
{
    kpick_context_options options = {.struct_size = sizeof options,
                                     .cache_path = "",
                                     .force = "",
                                     .shipped_cache_path = "",
                                     .shape_log_path = ""};
    if (like) {
        options.seed = like->seed;
        options.now_ns = like->clock.now_ns;
        options.stalled_ns = like->clock.stalled_ns;
        options.clock_user = like->clock.user;
        options.flags = like->frozen ? KPICK_CONTEXT_FROZEN : 0;
    }
    return kpick_context_create(&options, out);
}

kpick_status kpick_compare_functions(kpick_context *context, void (*a)(void *args),
                                     void (*b)(void *args), void *args, const kpick_claim *claim,
                                     kpick_comparison *out)
{
    if (!out)
        return error_null(__func__, "out");
    plain_function functions[] = {{a}, {b}};
    const kpick_op_desc desc = {sizeof desc, .name = "functions"};
    const kpick_impl_desc first = {sizeof first, "A", .run = run_function, .user = &functions[0]};
    const kpick_impl_desc second = {sizeof second, "B", .run = run_function, .user = &functions[1]};
    kpick_context *own = NULL;
    kpick_op *op = NULL;
    kpick_status status =
        a && b ? create_own_context(context, &own) : error_null(__func__, a ? "b" : "a");
    status = status ? status : kpick_op_create(own, &desc, &op);
    status = status ? status : kpick_op_add(op, &first);
    status = status ? status : kpick_op_add(op, &second);
    status = status ? comparison_refuse(status, out)
                    : kpick_compare(op, NULL, args, "A", "B", claim, out);
    kpick_context_destroy(own);
    return status;
}
