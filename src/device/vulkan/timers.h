/* Pairs of timestamps. A timer belongs to the command buffer that it is recorded into until that
 * buffer is settled, whether the buffer is kpick's or the application's. */
#ifndef KPICK_DEVICE_VULKAN_TIMERS_H
#define KPICK_DEVICE_VULKAN_TIMERS_H

#include "device/vulkan/arch.h"

kpick_status vulkan_timers_create(vulkan_device *device, uint32_t valid_bits);
void vulkan_timers_destroy(vulkan_device *device);

/* These two need the device's mutex. Settling says that the buffer has run, or never will. NULL
 * asks about every buffer. */
void vulkan_timers_settle(vulkan_device *device, VkCommandBuffer commands, bool ran);
bool vulkan_timers_unsettled(const vulkan_device *device, VkCommandBuffer commands);

/* For the device table. */
device_timer *vulkan_timer_acquire(kpick_device *base);
kpick_status vulkan_timer_start(kpick_device *base, const device_pass *pass, device_timer *timer);
kpick_status vulkan_timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer);
kpick_status vulkan_timer_poll(kpick_device *base, device_timer *timer, timer_state *state,
                               double *elapsed_ns);
void vulkan_timer_release(kpick_device *base, device_timer *timer);

#endif
