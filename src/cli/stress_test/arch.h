/* The stress test of one device. */
#ifndef KPICK_CLI_STRESS_TEST_ARCH_H
#define KPICK_CLI_STRESS_TEST_ARCH_H

#include "cli/base/probe.h"
#include "cli/stress_test/outcome.h"

/* Chooses the rig, calibrates a GPU before any worker or load starts, and runs the test. A device
 * that could not be opened is a failure. */
void stress_device(const stress_settings *settings, const probed_device *device,
                   stress_outcome *outcome);

#endif
