#include "cli/compare/job.h"

#include <math.h>

#include <kpick/ops.h>

#include "cli/base/isolated.h"
#include "cli/base/values.h"
#include "dispatch/op.h"
#include "evidence/comparison.h"
#include "suite/suite.h"

static const char BEST[] = "best";

static kpick_status find_op(const compare_job *job, const kpick_suite *suite, kpick_suite_op *out)
{
    word_list known = {0};
    for (size_t i = 0; i < suite->op_count; i++) {
        *out = suite->ops[i];
        if (strcmp(out->op->name, job->op) == 0)
            return KPICK_OK;
        word_list_add(&known, out->op->name);
    }
    return error_set(KPICK_ERROR_NOT_FOUND, "there is no op \"%.200s\"; choose from %s", job->op,
                     suite->op_count ? known.text : "none: the plugin added no op to the suite");
}

static kpick_status check_request(const compare_job *job, const kpick_op *op)
{
    if (job->shape.rank != op->rank)
        return error_set(KPICK_ERROR_INVALID, "--shape: %zu integers, where %s takes %zu",
                         job->shape.rank, op->name, op->rank);
    word_list known = {0};
    word_list_add(&known, BEST);
    for (const impl *each = op->impls; each; each = each->next)
        if (impl_supports(op, each, op->rank ? job->shape.shape : NULL))
            word_list_add(&known, each->desc.name);
    for (size_t side = 0; side < 2; side++) {
        const char *name = job->given[side];
        const impl *named = op_impl_named(op, name);
        if (named ? !impl_supports(op, named, op->rank ? job->shape.shape : NULL)
                  : strcmp(name, BEST) != 0)
            return error_set(KPICK_ERROR_NOT_FOUND, "%s has no impl \"%.200s\"%s; choose from %s",
                             op->name, name, named ? " for this shape and device" : "", known.text);
    }
    return KPICK_OK;
}

static kpick_status ask_for_flushes(kpick_op *op)
{
    kpick_policy policy = op->policy;
    policy.struct_size = sizeof policy;
    policy.flags |= KPICK_POLICY_FLUSH_CACHES;
    return kpick_op_set_policy(op, &policy);
}

static kpick_status make_args(const kpick_suite_op *listed, const int64_t *shape, void **args)
{
    isolated_step("making the arguments");
    int code = listed->make_args ? listed->make_args(shape, listed->user, args) : 0;
    if (code == 0)
        return KPICK_OK;
    impl_failure failure = error_take_impl_failure(code);
    return error_set(failure.fault == KPICK_FAULT_ARGUMENTS ? KPICK_ERROR_INVALID
                                                            : KPICK_ERROR_IMPL_FAILED,
                     "--shape: code %d%s%s", code, *failure.reason ? ": " : "", failure.reason);
}

static kpick_status name_impls(compare_job *job, kpick_op *op, const int64_t *shape, void *args)
{
    for (size_t side = 0; side < 2; side++) {
        const char *name = job->given[side];
        if (!op_impl_named(op, name)) {
            isolated_step("racing for the best impl");
            kpick_status status = kpick_winner(op, shape) ? KPICK_OK : kpick_tune(op, shape, args);
            if (status != KPICK_OK)
                return status;
            name = kpick_winner(op, shape);
        }
        snprintf(job->impls[side], sizeof job->impls[side], "%s", name ? name : BEST);
    }
    return KPICK_OK;
}

/* The throughput is the faster impl's. */
static void note_warnings(compare_job *job, const kpick_suite_op *listed, const int64_t *shape,
                          const race_conditions *seen)
{
    const kpick_comparison *result = &job->result;
    assessment assessed;
    assessment_start(&assessed, seen);
    if (result->stall_evidence)
        assessed.validity.disturbed_share = result->disturbed;
    double flops = 0, bytes = 0;
    if (listed->cost && result->ratio > 0) {
        listed->cost(shape, listed->user, &flops, &bytes);
        assessment_add_work(&assessed, flops, bytes, fmin(result->a_ns, result->b_ns),
                            ceiling_for(kpick_device_describe(listed->op->device), bytes));
    }
    assessment_warn(&assessed);
    job->warning_count = assessed.warning_count;
    for (size_t i = 0; i < assessed.warning_count; i++) {
        compare_warning *copy = &job->warnings[i];
        snprintf(copy->kind, sizeof copy->kind, "%s", assessed.warnings[i].kind);
        snprintf(copy->text, sizeof copy->text, "%s", assessed.warnings[i].text);
    }
}

static kpick_status compare(compare_job *job, const workshop *shop)
{
    kpick_suite_op listed;
    kpick_status status = find_op(job, shop->offered, &listed);
    status = status ? status : check_request(job, listed.op);
    if (status != KPICK_OK)
        return status;

    kpick_op *op = listed.op;
    const int64_t *shape = op->rank ? job->shape.shape : NULL;
    void *args = NULL;
    status = job->flush ? ask_for_flushes(op) : KPICK_OK;
    status = status ? status : make_args(&listed, shape, &args);
    status = status ? status : name_impls(job, op, shape, args);
    if (status != KPICK_OK)
        return status;
    isolated_step("comparing \"%.50s\" and \"%.50s\"", job->impls[0], job->impls[1]);
    monitor watcher;
    monitor_start(&watcher, op->device);
    const char *const names[] = {job->impls[0], job->impls[1]};
    status = compare_monitored(op, shape, args, names, &job->claim, &watcher, &job->result);
    if (status != KPICK_OK)
        return status;
    race_conditions seen = monitor_finish(&watcher);
    note_warnings(job, &listed, shape, &seen);
    if (listed.make_args && listed.free_args)
        listed.free_args(args, listed.user);
    return status;
}

kpick_status compare_job_run(void *data)
{
    /* Static, since what a spoilt device holds is kept until the process ends. */
    static workshop shop;
    static worker_state state;
    compare_job *job = data;
    exit_status opened = workshop_open(&job->request, kpick_ops_suite, &state, &shop);
    if (opened != EXIT_HOLDS) {
        job->trouble = opened;
        return KPICK_ERROR_INVALID;
    }
    snprintf(job->device, sizeof job->device, "%s", state.device);
    kpick_status status = compare(job, &shop);
    if (status == KPICK_ERROR_INVALID || status == KPICK_ERROR_NOT_FOUND ||
        status == KPICK_ERROR_UNSUPPORTED)
        job->trouble = EXIT_USAGE;
    if (status == KPICK_OK)
        workshop_close(&shop);
    return status;
}
