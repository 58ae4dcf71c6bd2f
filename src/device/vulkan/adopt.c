/* Handles that come from the application, and go to it. */
#include "device/vulkan/arch.h"
#include "device/vulkan/result.h"
#include "support/error.h"
#include "support/sized.h"

kpick_status kpick_vulkan_adopt(const kpick_vulkan_handles *handles, kpick_device **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    if (!handles)
        return error_null(__func__, "handles");
    kpick_vulkan_handles given;
    kpick_status status = SIZED_READ(kpick_vulkan_handles, handles, device, &given);
    if (status != KPICK_OK)
        return status;
    if (!given.instance)
        return error_null(__func__, "instance");
    if (!given.physical_device)
        return error_null(__func__, "physical_device");
    if (!given.device)
        return error_null(__func__, "device");
    if (!given.lock_queue != !given.unlock_queue)
        return error_set(KPICK_ERROR_INVALID,
                         "%s: set both lock_queue and unlock_queue, or neither", __func__);
    if (given.flags & ~KPICK_VULKAN_BUFFER_DEVICE_ADDRESS)
        return error_set(KPICK_ERROR_INVALID, "%s: unknown flags in %#x", __func__, given.flags);

    if (!given.get_instance_proc_addr) {
        PFN_vkGetInstanceProcAddr loader;
        status = vulkan_system_loader(&loader);
        if (status != KPICK_OK)
            return status;
        given.get_instance_proc_addr = (kpick_function)loader;
    }
    return vulkan_device_create(&given, false, out);
}

kpick_status kpick_vulkan_handles_of(const kpick_device *device, kpick_vulkan_handles *out)
{
    kpick_status status = vulkan_require_device(__func__, device);
    if (status != KPICK_OK)
        return status;
    if (!out)
        return error_null(__func__, "out");
    return SIZED_WRITE(kpick_vulkan_handles, out, device,
                       &((const vulkan_device *)device)->handles);
}
