#include "cli/check/run_case.h"

#include <string.h>

#include "cli/base/values.h"
#include "dispatch/op.h"
#include "measure/device_run.h"
#include "space/space.h"

/* The parent ends a case that hangs, so a wait here only has to outlast any --timeout. */
static const uint64_t WAIT_NS = 2 * DAY_NS;

/* An op and its arguments for the case. */
typedef struct {
    const kpick_suite_op *listed;
    void *args;
    bool has_args;
    verifier *checks;
} case_side;

typedef struct {
    int64_t shape[KPICK_MAX_RANK];
    worker_state *state;
    case_result *result;
} case_run;

void result_blame(case_result *result, case_status status, const char *culprit, const char *cause)
{
    result->status = status;
    if (culprit && !*result->impl)
        snprintf(result->impl, sizeof result->impl, "%s", culprit);
    size_t used = strlen(result->error);
    snprintf(result->error + used, sizeof result->error - used, "%s%s%s%s%s", used ? "; " : "",
             culprit ? "impl \"" : "", culprit ? culprit : "", culprit ? "\": " : "", cause);
}

static kpick_status hook_failure(const char *what, int code)
{
    impl_failure failure = error_take_impl_failure(code);
    return error_set(KPICK_ERROR_IMPL_FAILED, "%s failed with code %d%s%s", what, code,
                     *failure.reason ? ": " : "", failure.reason);
}

static const kpick_suite_op *find_listed(const kpick_suite *suite, const char *name)
{
    return kpick_suite_hooks(suite, op_named(suite, name));
}

static kpick_status settle(kpick_op *op)
{
    return op->device ? kpick_device_wait(op->device, NULL, WAIT_NS) : KPICK_OK;
}

static kpick_status reset_args(const case_run *run, const case_side *side)
{
    kpick_op *op = side->listed->op;
    if (op->reset)
        op->reset(side->args, run->shape, op->user);
    return settle(op);
}

static kpick_status side_open(const case_run *run, case_side *side)
{
    const kpick_suite_op *listed = side->listed;
    worker_step(run->state, "", "making its arguments");
    int code = listed->make_args ? listed->make_args(run->shape, listed->user, &side->args) : 0;
    if (code != 0)
        return hook_failure("making its arguments", code);
    side->has_args = listed->make_args != NULL;
    kpick_status status = reset_args(run, side);
    return status
               ? status
               : verifier_create(&listed->op->check->rules, side->args, run->shape, &side->checks);
}

static void side_close(const case_run *run, const case_side *side)
{
    worker_step(run->state, "", "freeing its arguments");
    verifier_destroy(side->checks);
    if (side->has_args && side->listed->free_args && !run->result->spoils_worker)
        side->listed->free_args(side->args, side->listed->user);
}

static run_result launch(const kpick_op *op, const impl *which, const kpick_target *target,
                         void *args)
{
    if (!op->device)
        return (run_result){.code = target->run(args, &target->launch)};
    return device_run_untimed(&(device_run){.device = op->device,
                                            .stream = op->device->stream,
                                            .target = target,
                                            .args = args,
                                            .on_host = which->desc.arch == KPICK_ARCH_CPU,
                                            .earlier_work_timeout_ns = WAIT_NS});
}

/* With no fallback. KPICK_ERROR_UNSUPPORTED also stands for a decline. */
static kpick_status run_alone(const case_run *run, const case_side *side, const impl *which)
{
    kpick_op *op = side->listed->op;
    const kpick_impl_desc *desc = &which->desc;
    worker_trial(run->state, desc->name, true);
    if (!impl_supports(op, which, run->shape))
        return error_set(KPICK_ERROR_UNSUPPORTED, "it does not support the shape");
    kpick_target target = impl_target(which, run->shape, NULL);
    int code = impl_prepare(which, run->shape, &target.launch.state);
    if (code != 0 && which->point)
        return error_set(KPICK_ERROR_UNSUPPORTED, "it does not build");
    if (code != 0)
        return hook_failure("its prepare hook", code);

    kpick_status status = reset_args(run, side);
    status = status ? status : verifier_restore(side->checks, CONTENTS_POISON);
    run_result ran =
        status ? (run_result){.status = status} : launch(op, which, &target, side->args);
    status = ran.status ? ran.status : settle(op);
    if (status != KPICK_OK) {
        run->result->spoils_worker = true;
        return status;
    }
    if (desc->release)
        desc->release(target.launch.state, desc->user);
    if (ran.code == KPICK_DECLINE)
        return error_set(KPICK_ERROR_UNSUPPORTED, "it declined");
    return ran.code == 0 ? KPICK_OK : hook_failure("it", ran.code);
}

static void check_impl(const case_run *run, const case_side *side, const impl *which)
{
    const kpick_device *device = side->listed->op->device;
    kpick_arch arch =
        !device || which->desc.arch == KPICK_ARCH_CPU ? KPICK_ARCH_CPU : device->info.arch;
    char mismatch[KPICK_MAX_NAME + 1] = "";
    kpick_status status = run_alone(run, side, which);
    status = status ? status : verifier_compare(side->checks, arch, mismatch);
    if (status == KPICK_ERROR_UNSUPPORTED && !run->result->spoils_worker) {
        run->result->impls_unsupported++;
        run->result->impls_declined += impl_supports(side->listed->op, which, run->shape);
    } else if (status != KPICK_OK || *mismatch) {
        result_blame(run->result, CASE_FAIL, which->desc.name,
                     *mismatch ? mismatch : kpick_last_error());
    } else {
        run->result->impls_passed++;
    }
}

/* A space has too many points for all to be checked, so each shape has one of its own. */
static void check_space(const case_run *run, const case_side *side, const impl *listed)
{
    int64_t point[KPICK_MAX_PARAMETERS];
    uint64_t seed = shape_hash(run->shape, side->listed->op->rank) | 1;
    bool has_point = point_pick(listed, run->shape, seed, NULL, NULL, point);
    impl *made = has_point ? point_create(listed, point) : NULL;
    if (made)
        check_impl(run, side, made);
    else if (has_point)
        result_blame(run->result, CASE_FAIL, listed->desc.name, "there is no memory for a point");
    else
        run->result->impls_unsupported++;
    free(made);
}

static void check_impls(const case_run *run, const case_side *side, const impl *reference)
{
    case_result *result = run->result;
    /* To match itself would show nothing of the reference. */
    for (const impl *each = side->listed->op->impls; each && !result->spoils_worker;
         each = each->next)
        if (each != reference)
            (each->space ? check_space : check_impl)(run, side, each);
    if (result->status == CASE_PASS && result->impls_passed == 0)
        result_blame(result, CASE_UNSUPPORTED, NULL, "no impl but the CPU's reference takes it");
}

static void check_on_device(const case_run *run, const case_side *trusted, case_side *tested)
{
    kpick_device *device = tested->listed->op->device;
    uintptr_t saved = 0;
    kpick_status status = device ? device_enter(device, &saved) : KPICK_OK;
    bool entered = device && status == KPICK_OK;
    status = status ? status : side_open(run, tested);
    status = status ? status : verifier_take_expected(tested->checks, trusted->checks);
    if (status == KPICK_OK)
        check_impls(run, tested, NULL);
    else
        result_blame(run->result, CASE_FAIL, NULL, kpick_last_error());
    /* A fault can show first in a copy or a prepare hook. */
    run->result->spoils_worker |= settle(tested->listed->op) != KPICK_OK;
    side_close(run, tested);
    if (entered)
        device_leave(device, saved);
}

static void check_sides(const case_run *run, case_side *trusted, case_side *tested)
{
    const impl *reference = trusted->listed->op->check->reference;
    if (side_open(run, trusted) != KPICK_OK)
        result_blame(run->result, CASE_FAIL, NULL, kpick_last_error());
    else if (run_alone(run, trusted, reference) != KPICK_OK ||
             verifier_keep_expected(trusted->checks) != KPICK_OK)
        result_blame(run->result, CASE_FAIL, reference->desc.name, kpick_last_error());
    else if (tested->listed == trusted->listed)
        check_impls(run, trusted, reference);
    else
        check_on_device(run, trusted, tested);
    side_close(run, trusted);
}

void run_case(const suite_pair *suites, const json_t *listed, worker_state *state,
              case_result *result)
{
    case_run run = {.state = state, .result = result};
    size_t rank = shape_of(listed, run.shape);
    case_side trusted = {.listed = find_listed(suites->trusted.offered, text_in(listed, "op"))};
    case_side tested = {.listed = find_listed(suites->tested.offered, text_in(listed, "op"))};
    if (!trusted.listed || !tested.listed || trusted.listed->op->rank != rank)
        result_blame(result, CASE_FAIL, NULL, "the CPU has no such op to be its reference");
    else if (!trusted.listed->op->check || !tested.listed->op->check)
        result_blame(result, CASE_FAIL, NULL, "the op has no check; call kpick_op_set_check");
    else
        check_sides(&run, &trusted, &tested);
}
