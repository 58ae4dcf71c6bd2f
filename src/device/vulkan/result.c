#include "device/vulkan/result.h"

#include "support/error.h"

const char *vulkan_result_name(VkResult result)
{
#define NAME(value)                                                                                \
    case value:                                                                                    \
        return #value
    switch (result) {
        NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        NAME(VK_ERROR_INITIALIZATION_FAILED);
        NAME(VK_ERROR_DEVICE_LOST);
        NAME(VK_ERROR_MEMORY_MAP_FAILED);
        NAME(VK_ERROR_LAYER_NOT_PRESENT);
        NAME(VK_ERROR_EXTENSION_NOT_PRESENT);
        NAME(VK_ERROR_FEATURE_NOT_PRESENT);
        NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
        NAME(VK_ERROR_TOO_MANY_OBJECTS);
        NAME(VK_ERROR_VALIDATION_FAILED_EXT);
    default:
        return "an unexpected VkResult";
    }
#undef NAME
}

kpick_status vulkan_status(kpick_device *device, VkResult result, const char *task)
{
    if (result >= VK_SUCCESS)
        return KPICK_OK;
    error_record("Vulkan failed while %s: %s (%d)", task, vulkan_result_name(result), (int)result);
    if (result == VK_ERROR_DEVICE_LOST && device)
        return device_lose(device, kpick_last_error());
    return KPICK_ERROR_DRIVER;
}

kpick_status vulkan_require_device(const char *caller, const kpick_device *device)
{
    if (!device)
        return error_null(caller, "device");
    if (device->info.arch != KPICK_ARCH_VULKAN)
        return error_set(KPICK_ERROR_INVALID, "%s: the device's arch is %s", caller,
                         kpick_arch_name(device->info.arch));
    return KPICK_OK;
}
