#include "cli/tune/watched_ops.h"

#include <stdlib.h>

#include "support/error.h"

typedef struct {
    kpick_suite_op own;
    worker_state *state;
    case_key current;
} watched_op;

static int make_args(const int64_t *shape, void *user, void **args)
{
    watched_op *watch = user;
    const kpick_suite_op *own = &watch->own;
    watch->current = case_key_for(kpick_op_name(own->op), shape, kpick_op_rank(own->op));
    worker_step(watch->state, watch->current.text, "making its arguments");
    int code = own->make_args ? own->make_args(shape, own->user, args) : 0;
    worker_step(watch->state, watch->current.text, "starting its race");
    return code;
}

static void free_args(void *args, void *user)
{
    watched_op *watch = user;
    worker_step(watch->state, watch->current.text, "freeing its arguments");
    if (watch->own.free_args)
        watch->own.free_args(args, watch->own.user);
}

static void cost(const int64_t *shape, void *user, double *flops, double *bytes)
{
    const watched_op *watch = user;
    if (watch->own.cost)
        watch->own.cost(shape, watch->own.user, flops, bytes);
}

static kpick_status set_policy(const tune_request *request, kpick_op *op)
{
    kpick_policy policy = {.struct_size = sizeof policy};
    kpick_status status = kpick_op_get_policy(op, &policy);
    policy.timeout_ns = request->timeout_ns;
    policy.first_run_timeout_ns = long_timeout_ns(request);
    if (request->flush_caches)
        policy.flags |= KPICK_POLICY_FLUSH_CACHES;
    /* The worker is that child already, and one deadline should judge a trial. */
    if (!request->no_isolate)
        policy.flags &= ~KPICK_POLICY_ISOLATE;
    return status ? status : kpick_op_set_policy(op, &policy);
}

kpick_status watched_ops_add(const tune_request *request, const kpick_suite *offered,
                             worker_state *state, kpick_suite *watched)
{
    const kpick_op *op;
    for (size_t i = 0; (op = kpick_suite_op_at(offered, i)); i++) {
        watched_op *watch = malloc(sizeof *watch);
        if (!watch)
            return error_no_memory("listing the ops");
        *watch = (watched_op){.own = *kpick_suite_hooks(offered, op), .state = state};
        kpick_suite_op desc = {sizeof desc, watch->own.op, make_args, free_args, cost, watch, free};
        kpick_status status = set_policy(request, desc.op);
        status = status ? status : kpick_suite_add_op(watched, &desc);
        if (status != KPICK_OK) {
            free(watch);
            return status;
        }
    }
    return KPICK_OK;
}
