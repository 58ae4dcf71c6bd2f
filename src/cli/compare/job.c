#include "cli/compare/job.h"

#include <math.h>
#include <string.h>

#include <kpick/ops.h>

#include "cli/base/isolated.h"
#include "cli/base/values.h"
#include "dispatch/tune.h"
#include "evidence/comparison.h"
#include "support/error.h"

static const char BEST[] = "best";

static kpick_status refuse_op(const compare_job *job, const kpick_suite *suite)
{
    word_list known = op_names(suite);
    return error_set(KPICK_ERROR_NOT_FOUND, "there is no op \"%.200s\"; choose from %s", job->op,
                     *known.text ? known.text : "none: the plugin added no op to the suite");
}

/* SIZE_MAX if the op has no such impl. */
static size_t index_of_impl(const kpick_op *op, const char *name)
{
    const char *each;
    for (size_t i = 0; (each = kpick_op_impl_name(op, i)); i++)
        if (strcmp(each, name) == 0)
            return i;
    return SIZE_MAX;
}

static kpick_status check_operands(const compare_job *job, const kpick_op *op)
{
    if (job->shape.rank != kpick_op_rank(op))
        return error_set(KPICK_ERROR_INVALID, "--shape: %zu integers, where %s takes %zu",
                         job->shape.rank, job->op, kpick_op_rank(op));
    word_list known = {0};
    word_list_add(&known, BEST);
    for (size_t i = 0; i < kpick_op_impl_count(op); i++)
        if (kpick_op_impl_supports(op, i, job->shape.shape))
            word_list_add(&known, kpick_op_impl_name(op, i));
    for (size_t side = 0; side < 2; side++) {
        const char *name = job->given[side];
        size_t index = index_of_impl(op, name);
        bool exists = index != SIZE_MAX;
        /* The library knows a space's points. */
        if (exists ? !kpick_op_impl_supports(op, index, job->shape.shape)
                   : strcmp(name, BEST) != 0 && !strchr(name, '/'))
            return error_set(KPICK_ERROR_NOT_FOUND, "%s has no impl \"%.200s\"%s; choose from %s",
                             job->op, name, exists ? " for this shape and device" : "", known.text);
    }
    return KPICK_OK;
}

static kpick_status ask_for_flushes(kpick_op *op)
{
    kpick_policy policy = {.struct_size = sizeof policy};
    kpick_status status = kpick_op_get_policy(op, &policy);
    policy.flags |= KPICK_POLICY_FLUSH_CACHES;
    return status ? status : kpick_op_set_policy(op, &policy);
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

static void announce(const char *name)
{
    isolated_step("running \"%.100s\"", name);
}

static bool announce_entrant(const tune_step *next, void *user)
{
    (void)user;
    isolated_step("running \"%.100s\" in the race for the best", next->impl);
    return true;
}

static kpick_status name_impls(compare_job *job, kpick_op *op, const int64_t *shape, void *args)
{
    for (size_t side = 0; side < 2; side++) {
        const char *name = job->given[side];
        if (index_of_impl(op, name) == SIZE_MAX && strcmp(name, BEST) == 0) {
            isolated_step("racing for the best impl");
            tune_control control = {.go_on = announce_entrant};
            kpick_status status =
                kpick_winner(op, shape) ? KPICK_OK : tune_shape(op, shape, args, NULL, &control);
            if (status != KPICK_OK)
                return status;
            name = kpick_winner(op, shape);
        }
        snprintf(job->impls[side], sizeof job->impls[side], "%s", name ? name : BEST);
    }
    return KPICK_OK;
}

/* A race for the best has made the real first calls. */
static void take_first_calls_from_race(compare_job *job, kpick_op *op, const int64_t *shape)
{
    kpick_decision *raced;
    if (kpick_decision_get(op, shape, &raced) != KPICK_OK)
        return;
    const kpick_impl_evidence *each;
    for (size_t i = 0; (each = kpick_decision_impl(raced, i)); i++) {
        if (each->trials == 0 && each->first_call_ns == 0)
            continue;
        if (strcmp(each->name, job->impls[0]) == 0)
            job->result.a_first_ns = each->first_call_ns;
        if (strcmp(each->name, job->impls[1]) == 0)
            job->result.b_first_ns = each->first_call_ns;
    }
    kpick_decision_destroy(raced);
}

/* A test that reads only the exit status must not pass on work that was skipped. */
static void withhold_pass(kpick_comparison *result)
{
    result->answer = KPICK_INCONCLUSIVE;
    snprintf(result->summary, sizeof result->summary,
             "inconclusive: the times meet the claim, but this device cannot do the stated "
             "work that fast; check the impls and the op's cost");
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
                            ceiling_for(kpick_device_describe(kpick_op_device(listed->op)), bytes));
    }
    assessment_warn(&assessed);
    assessment_warn_of_first_call(&assessed, "A's", result->a_first_ns, result->a_ns);
    assessment_warn_of_first_call(&assessed, "B's", result->b_first_ns, result->b_ns);
    job->warning_count = assessed.warning_count;
    for (size_t i = 0; i < assessed.warning_count; i++) {
        compare_warning *copy = &job->warnings[i];
        snprintf(copy->kind, sizeof copy->kind, "%s", assessed.warnings[i].kind);
        snprintf(copy->text, sizeof copy->text, "%s", assessed.warnings[i].text);
        if (strcmp(copy->kind, "throughput") == 0 && result->answer == KPICK_HOLDS)
            withhold_pass(&job->result);
    }
}

static kpick_status compare(compare_job *job, const workshop *shop)
{
    kpick_op *op = op_named(shop->offered, job->op);
    kpick_status status = op ? check_operands(job, op) : refuse_op(job, shop->offered);
    if (status != KPICK_OK)
        return status;

    const kpick_suite_op *listed = kpick_suite_hooks(shop->offered, op);
    const int64_t *shape = job->shape.rank ? job->shape.shape : NULL;
    void *args = NULL;
    status = job->flush ? ask_for_flushes(op) : KPICK_OK;
    status = status ? status : make_args(listed, shape, &args);
    status = status ? status : name_impls(job, op, shape, args);
    if (status != KPICK_OK)
        return status;
    isolated_step("comparing \"%.50s\" and \"%.50s\"", job->impls[0], job->impls[1]);
    comparison_monitor monitoring = {.announce = announce};
    monitor_start(&monitoring.conditions, kpick_op_device(op));
    const char *const names[] = {job->impls[0], job->impls[1]};
    status = compare_monitored(op, shape, args, names, &job->claim, &monitoring, &job->result);
    if (status != KPICK_OK)
        return status;
    race_conditions seen = monitor_finish(&monitoring.conditions);
    isolated_step("freeing the arguments");
    take_first_calls_from_race(job, op, shape);
    note_warnings(job, listed, shape, &seen);
    if (listed->make_args && listed->free_args)
        listed->free_args(args, listed->user);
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
