/* From a VkResult to a status and a message. */
#ifndef KPICK_DEVICE_VULKAN_RESULT_H
#define KPICK_DEVICE_VULKAN_RESULT_H

#include "device/device.h"
#include "device/vulkan/loader.h"

const char *vulkan_result_name(VkResult result);

/* KPICK_OK unless the result is an error. `task` completes "failed while". A loss marks the
 * device, which may be NULL if there is none yet. */
kpick_status vulkan_status(kpick_device *device, VkResult result, const char *task);

/* For the public functions: refuses NULL, and a device of another arch. */
kpick_status vulkan_require_device(const char *caller, const kpick_device *device);

#endif
