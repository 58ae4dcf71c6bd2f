/* The arch, in a build that leaves it out. */
#include <kpick/vulkan.h>

#include "device/device.h"
#include "support/error.h"

static kpick_status absent(void)
{
    return error_set(KPICK_ERROR_ABSENT, "this kpick was built without volk or the Vulkan headers");
}

kpick_status vulkan_count(size_t *count)
{
    *count = 0;
    return absent();
}

kpick_status vulkan_open(uint32_t index, kpick_device **out)
{
    (void)index;
    *out = NULL;
    return absent();
}

kpick_status kpick_vulkan_adopt(const kpick_vulkan_handles *handles, kpick_device **out)
{
    (void)handles;
    if (out)
        *out = NULL;
    return absent();
}

kpick_status kpick_vulkan_handles_of(const kpick_device *device, kpick_vulkan_handles *out)
{
    (void)device, (void)out;
    return absent();
}

kpick_status kpick_vulkan_completed(kpick_device *device, void *command_buffer)
{
    (void)device, (void)command_buffer;
    return absent();
}

kpick_status kpick_vulkan_discarded(kpick_device *device, void *command_buffer)
{
    (void)device, (void)command_buffer;
    return absent();
}

kpick_status kpick_vulkan_reused(kpick_device *device, void *command_buffer)
{
    (void)device, (void)command_buffer;
    return absent();
}
