#include "cli/check/check.h"

suite_pair suites_open(const check_request *asked, const char *device)
{
    workshop_request request = {.plugin = asked->plugin, .arch = device, .keeps_cpu_cases = true};
    suite_pair suites = {.tested = workshop_open(&request, kpick_ops_matrix)};
    suites.trusted = suites.tested;
    if (kpick_device_describe(suites.tested.device)->arch != KPICK_ARCH_CPU) {
        request.arch = "cpu";
        COPY(trouble_place, "there is no reference on the CPU to check against: ");
        suites.trusted = workshop_open(&request, kpick_ops_matrix);
        *trouble_place = '\0';
    } else if (!asked->plugin && asked->threads > 1) {
        uint32_t count = (uint32_t)fmin((double)asked->threads, KPICK_OPS_MAX_THREADS);
        kpick_status status = workshop_add_threaded(&suites.tested, count);
        suites.lacks_openmp = status == KPICK_ERROR_ABSENT;
        suites.threaded = suites.lacks_openmp ? 0 : count;
        must(suites.lacks_openmp ? KPICK_OK : status);
    }
    return suites;
}

void result_blame(case_result *result, case_status status, const char *culprit, const char *cause)
{
    result->status = status;
    if (culprit && !*result->impl)
        COPY(result->impl, culprit);
    /* The library's messages start with the case, and then name the impl. */
    const char *named = culprit ? strstr(cause, TEXT("impl \"%s\"", culprit)) : NULL;
    COPY(result->error,
         TEXT("%s%s%s%s", result->error, *result->error ? "; " : "",
              culprit && !named ? TEXT("impl \"%s\": ", culprit) : "", named ? named : cause));
}

static void follow(kpick_check_news news, const char *impl, const char *text, void *user)
{
    case_result *result = user;
    if (news == KPICK_CHECK_STARTS && impl)
        COPY(own_state->impl, impl);
    else if (news == KPICK_CHECK_STARTS)
        worker_step("%s", text);
    else if (news == KPICK_CHECK_FAILED)
        result_blame(result, CASE_FAIL, impl, text);
    result->impls_passed += news == KPICK_CHECK_PASSED;
    result->impls_declined += news == KPICK_CHECK_DECLINED;
    result->impls_unsupported += news == KPICK_CHECK_DECLINED || news == KPICK_CHECK_UNSUPPORTED;
}

static void check_case(const suite_pair *suites, const json_t *listed, case_result *result)
{
    int64_t shape[KPICK_MAX_RANK];
    shape_in(listed, "shape", shape);
    kpick_op *op = op_named(suites->tested.offered, text_in(listed, "op"));
    if (!op) {
        result_blame(result, CASE_FAIL, NULL, "the CPU has no such op to be its reference");
        return;
    }
    /* The parent ends a case that hangs, so a wait here only has to outlast any --timeout. */
    kpick_policy policy = policy_of(op);
    policy.timeout_ns = policy.first_run_timeout_ns = DAY_NS;
    must(kpick_op_set_policy(op, &policy));
    kpick_check_options options = {sizeof options, follow, result, suites->tested.offered,
                                   suites->trusted.offered};
    kpick_status status = kpick_check_shape(op, shape, NULL, &options);
    if (status == KPICK_ERROR_UNSUPPORTED)
        result_blame(result, CASE_UNSUPPORTED, NULL, "no impl but the CPU's reference takes it");
    else if (status != KPICK_OK && result->status == CASE_PASS)
        result_blame(result, CASE_FAIL, NULL, kpick_last_error());
    /* A fault can show first in a copy or a prepare hook. */
    result->spoils_worker = status == KPICK_ERROR_DRIVER ||
                            kpick_device_wait(suites->tested.device, NULL, DAY_NS) != KPICK_OK;
}

void check_in_worker(void *job)
{
    check_job *self = job;
    suite_pair suites = suites_open(&self->run->request, self->device);
    for (size_t index; worker_receive(&index);) {
        uint64_t start_ns = monotonic_ns();
        worker_step("starting the case");
        check_case(&suites, json_array_get(self->run->cases, index), &self->result);
        self->result.elapsed_ns = monotonic_ns() - start_ns;
    }
}
