/* A GPU's clock, temperature, power and throttle reasons, as far as they can be read. */
#ifndef KPICK_MEASURE_GPU_STATE_H
#define KPICK_MEASURE_GPU_STATE_H

#include "measure/conditions.h"

/* For CUDA and HIP devices; all is unknown for any other, and for NULL. */
gpu_state gpu_state_of(kpick_device *device);

/* From amdgpu's files under `root`, which is "" but in tests. They give no throttle reasons, but
 * a power draw or a temperature at its limit counts as one. `bus_id` is as in "0000:c1:00.0". */
gpu_state gpu_state_from_sysfs(const char *root, const char *bus_id);

#endif
