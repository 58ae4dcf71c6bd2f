/* An outcome, for people and for programs. */
#ifndef KPICK_CLI_STRESS_TEST_REPORT_H
#define KPICK_CLI_STRESS_TEST_REPORT_H

#include "cli/stress_test/outcome.h"

void report_print(const stress_settings *settings, const stress_outcome *outcome);

json_t *report_json(const stress_settings *settings, const stress_outcome *outcome);

#endif
