/* Starts the workers and the load, and watches them to the end. */
#ifndef KPICK_CLI_STRESS_TEST_SUPERVISE_H
#define KPICK_CLI_STRESS_TEST_SUPERVISE_H

#include "cli/stress_test/outcome.h"

/* `outcome` starts zeroed but for its arch. No process is left when this returns. */
void supervise_stress(const stress_settings *settings, const stress_rig *rig,
                      stress_outcome *outcome);

#endif
