/* The checks of one device. */
#ifndef KPICK_CLI_GPU_CHECK_CHECKS_H
#define KPICK_CLI_GPU_CHECK_CHECKS_H

#include "cli/base/probe.h"
#include "cli/gpu_check/findings.h"

/* Each runs in a process of its own, with an open device and an empty context. A failing status
 * says that the check could not be finished. */
typedef kpick_status device_check(kpick_device *device, kpick_context *context,
                                  finding_list *findings);

device_check check_kernels;
device_check check_capture;
device_check check_clocks;
device_check check_overhead;
device_check check_short;
device_check check_space;
device_check check_program;

/* For CUDA and HIP. */
device_check check_streams;
device_check check_flush;

/* Runs in the command, since it starts workers. Each setting gets `runs`, or as many as fit before
 * the deadline, on monotonic_ns(). Adds the settings' reports to a JSON array. */
void check_stress(const probed_device *device, uint64_t runs, uint64_t deadline_ns,
                  finding_list *findings, json_t **reports);

#endif
