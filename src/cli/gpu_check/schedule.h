/* Runs one device's checks in turn, within a deadline. */
#ifndef KPICK_CLI_GPU_CHECK_SCHEDULE_H
#define KPICK_CLI_GPU_CHECK_SCHEDULE_H

#include "cli/gpu_check/checks.h"

typedef struct {
    const char *arch;
    const char *only; /* a check's name, or NULL for all */
    uint64_t runs;
    const char *output;
    bool json;
} gpu_check_settings;

/* Into a const char *. */
option_reader read_check_name;

/* Prints each check as it ends, unless JSON was asked for, and adds it to a JSON array. */
check_result run_checks(const gpu_check_settings *settings, const probed_device *device,
                        uint64_t deadline_ns, json_t **reports);

#endif
