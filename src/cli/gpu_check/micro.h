/* Spin kernels of a few microseconds, for the checks that rank them. */
#ifndef KPICK_CLI_GPU_CHECK_MICRO_H
#define KPICK_CLI_GPU_CHECK_MICRO_H

#include "cli/gpu/spinner.h"

typedef struct {
    spinner spin;
    double unit_ns; /* a microsecond; on a software device, what a launch takes */
    double iterations_in_unit;
} micro_kernels;

/* Call spinner_close whatever the status. */
kpick_status micro_open(micro_kernels *self, kpick_device *device);

/* A loop of that many units. A kernel takes one or two microseconds more. */
spin_work micro_work(const micro_kernels *self, double units);

#endif
