/* kpick's own command buffers: a bounded pool, submitted to the device's queue. */
#ifndef KPICK_DEVICE_VULKAN_QUEUE_H
#define KPICK_DEVICE_VULKAN_QUEUE_H

#include "device/vulkan/state.h"

/* These three need the device's mutex, and never wait. Retiring takes back what has finished, and
 * settles its timers. */
VkResult vulkan_retire(vulkan_device *device);
bool vulkan_has_begun(vulkan_device *device, const submission *own);
bool vulkan_is_own_buffer(const vulkan_device *device, VkCommandBuffer commands);

/* Waits for kpick's own submissions alone. */
kpick_status vulkan_drain(vulkan_device *device, uint64_t deadline_ns);

void vulkan_submissions_destroy(vulkan_device *device);

/* For the device table. */
kpick_status vulkan_open_pass(kpick_device *base, void *stream, uint64_t deadline_ns,
                              device_pass *pass);
kpick_status vulkan_close_pass(kpick_device *base, device_pass *pass, bool keep);
kpick_status vulkan_wait(kpick_device *base, void *stream, uint64_t deadline_ns);

#endif
