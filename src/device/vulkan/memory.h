/* Buffers that transfer commands write to. */
#ifndef KPICK_DEVICE_VULKAN_MEMORY_H
#define KPICK_DEVICE_VULKAN_MEMORY_H

#include "device/vulkan/state.h"

/* On failure *out is empty. */
VkResult vulkan_buffer_create(vulkan_device *device, VkDeviceSize size,
                              VkMemoryPropertyFlags properties, vulkan_buffer *out);

/* Accepts an empty one, and leaves it empty. */
void vulkan_buffer_destroy(vulkan_device *device, vulkan_buffer *buffer);

/* The size of the largest heap on the device itself. */
VkDeviceSize vulkan_local_memory_size(const vulkan_device *device);

#endif
