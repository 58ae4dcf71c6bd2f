/* Runs the reference on the CPU, then each impl alone, and compares their outputs. */
#ifndef KPICK_CLI_CHECK_RUN_CASE_H
#define KPICK_CLI_CHECK_RUN_CASE_H

#include "cli/check/suites.h"
#include "cli/check_log/log.h"

typedef struct {
    case_status status;
    uint32_t impls_passed, impls_unsupported;
    uint32_t impls_declined; /* of the unsupported, those that ran */
    uint64_t elapsed_ns;
    char impl[KPICK_MAX_NAME + 1]; /* the first to blame, or "" */
    char error[2048];
    bool spoils_worker; /* the device is in doubt */
} case_result;

/* Adds to the error. `culprit` is NULL outside any impl. */
void result_blame(case_result *result, case_status status, const char *culprit, const char *cause);

/* *result starts zeroed. `state` follows each step, for the blame after a crash. */
void run_case(const suite_pair *suites, const json_t *listed, worker_state *state,
              case_result *result);

#endif
