/* Making a Vulkan device. */
#ifndef KPICK_DEVICE_VULKAN_ARCH_H
#define KPICK_DEVICE_VULKAN_ARCH_H

#include "device/vulkan/state.h"

/* handles are complete but for the lock. With owns_handles the device destroys them in the end; on
 * failure they stay the caller's. */
kpick_status vulkan_device_create(const kpick_vulkan_handles *handles, bool owns_handles,
                                  kpick_device **out);

#endif
