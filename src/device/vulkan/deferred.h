/* The application's own command buffers, and what it says became of them. */
#ifndef KPICK_DEVICE_VULKAN_DEFERRED_H
#define KPICK_DEVICE_VULKAN_DEFERRED_H

#include "device/vulkan/state.h"

/* For the device table. The queue is the NULL stream. */
stream_kind vulkan_stream_kind(kpick_device *base, void *stream);

void vulkan_forget_reused(vulkan_device *device);

#endif
