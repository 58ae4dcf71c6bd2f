/* What kpick records around an impl's own commands, timestamps apart. */
#ifndef KPICK_DEVICE_VULKAN_COMMANDS_H
#define KPICK_DEVICE_VULKAN_COMMANDS_H

#include "device/vulkan/state.h"

/* Later commands start once earlier ones have ended. They see their writes, as does the host. */
void vulkan_full_barrier(vulkan_device *device, VkCommandBuffer commands);

/* The host sees the writes of earlier transfers. No later command is held back. */
void vulkan_readback_barrier(vulkan_device *device, VkCommandBuffer commands);

/* For the device table. */
void vulkan_separate_runs(kpick_device *base, const device_pass *pass);
kpick_status vulkan_flush_l2(kpick_device *base, const device_pass *pass);
void vulkan_range_push(kpick_device *base, const device_pass *pass, const char *label);
void vulkan_range_pop(kpick_device *base, const device_pass *pass);

#endif
