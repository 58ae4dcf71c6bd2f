#include "cli/check/suites.h"

#include "suite/matrix.h"
#include "support/error.h"

exit_status suites_open(const char *plugin, const char *device, worker_state *state,
                        suite_pair *out)
{
    workshop_request request = {.plugin = plugin, .arch = device};
    exit_status status = workshop_open(&request, ops_matrix, state, &out->tested);
    if (status != EXIT_HOLDS)
        return status;
    if (kpick_device_describe(out->tested.device)->arch == KPICK_ARCH_CPU) {
        out->trusted = out->tested;
        return EXIT_HOLDS;
    }
    request.arch = "cpu";
    if (workshop_open(&request, ops_matrix, state, &out->trusted) == EXIT_HOLDS)
        return EXIT_HOLDS;
    char cause[1024];
    snprintf(cause, sizeof cause, "%s", kpick_last_error());
    error_record("there is no reference on the CPU to check against: %s", cause);
    return EXIT_FAILED;
}
