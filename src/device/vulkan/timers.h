/* Pairs of timestamps. A timer belongs to the command buffer that it is recorded into until that
 * buffer is settled, whether the buffer is kpick's or the application's. */
#ifndef KPICK_DEVICE_VULKAN_TIMERS_H
#define KPICK_DEVICE_VULKAN_TIMERS_H

#include "device/vulkan/state.h"

kpick_status vulkan_timers_create(vulkan_device *device, uint32_t valid_bits);
void vulkan_timers_destroy(vulkan_device *device);

/* These five need the device's mutex. Settling says that the buffer has run, or never will. NULL
 * asks about every buffer. */
void vulkan_timers_settle(vulkan_device *device, VkCommandBuffer commands, bool ran);
bool vulkan_timers_unsettled(const vulkan_device *device, VkCommandBuffer commands);
device_timer *vulkan_timer_take(vulkan_device *device); /* NULL if all are out */
/* Whether it has yet to be settled. *alone is the submission, if it times the whole of one. */
bool vulkan_timer_is_out(const device_timer *timer, const submission **alone);
timer_state vulkan_timer_read(const vulkan_device *device, const device_timer *timer,
                              double *elapsed_ns);

/* For the device table. */
kpick_status vulkan_timer_start(kpick_device *base, const device_pass *pass, device_timer *timer);
kpick_status vulkan_timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer);
void vulkan_timer_release(kpick_device *base, device_timer *timer);

#endif
