#include "cli/check/suites.h"

#include <kpick/ops.h>

#include "suite/matrix.h"
#include "support/error.h"

static exit_status add_threaded_impls(suite_pair *suites, uint64_t threads)
{
    uint32_t count = threads < KPICK_OPS_MAX_THREADS ? (uint32_t)threads : KPICK_OPS_MAX_THREADS;
    kpick_status status = workshop_add_threaded(&suites->tested, count);
    suites->threaded = status == KPICK_OK ? count : 0;
    suites->lacks_openmp = status == KPICK_ERROR_ABSENT;
    return status == KPICK_OK || suites->lacks_openmp ? EXIT_HOLDS : EXIT_FAILED;
}

exit_status suites_open(const check_request *asked, const char *device, worker_state *state,
                        suite_pair *out)
{
    workshop_request request = {.plugin = asked->plugin, .arch = device, .keeps_cpu_cases = true};
    exit_status status = workshop_open(&request, ops_matrix, state, &out->tested);
    if (status != EXIT_HOLDS)
        return status;
    if (kpick_device_describe(out->tested.device)->arch == KPICK_ARCH_CPU) {
        out->trusted = out->tested;
        return asked->plugin || asked->threads < 2 ? EXIT_HOLDS
                                                   : add_threaded_impls(out, asked->threads);
    }
    request.arch = "cpu";
    if (workshop_open(&request, ops_matrix, state, &out->trusted) == EXIT_HOLDS)
        return EXIT_HOLDS;
    char cause[1024];
    snprintf(cause, sizeof cause, "%s", kpick_last_error());
    error_record("there is no reference on the CPU to check against: %s", cause);
    return EXIT_FAILED;
}
