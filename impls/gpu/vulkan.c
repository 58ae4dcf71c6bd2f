/* Finding Vulkan's functions, and reading its results. */
#include "gpu/vulkan.h"

kpick_status gpu_vulkan_find_driver(kpick_device *device, gpu_vulkan_driver *driver)
{
    driver->handles.struct_size = sizeof driver->handles;
    kpick_status status = kpick_vulkan_handles_of(device, &driver->handles);
    if (status != KPICK_OK)
        return status;
    if (!(driver->handles.flags & KPICK_VULKAN_BUFFER_DEVICE_ADDRESS))
        return gpu_error(KPICK_ERROR_ABSENT,
                         "the bundled kernels need the bufferDeviceAddress feature: enable it, and "
                         "adopt the device with KPICK_VULKAN_BUFFER_DEVICE_ADDRESS");

    gpu_finder finder = {device, NULL};
#define FIND(name) GPU_FIND(&finder, driver->name, "vk" #name);
    GPU_VULKAN_FUNCTIONS(FIND)
#undef FIND
    /* Before Vulkan 1.2 the feature is an extension. */
    const char *extension = "vkGetBufferDeviceAddressKHR";
    GPU_FIND(&finder, driver->GetBufferDeviceAddress,
             kpick_device_function(device, extension) ? extension : "vkGetBufferDeviceAddress");
    return gpu_found_all(&finder);
}

kpick_status gpu_vulkan_check(VkResult result, const char *task)
{
    if (result == VK_SUCCESS)
        return KPICK_OK;
    kpick_status status = KPICK_ERROR_DRIVER;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        status = KPICK_ERROR_NO_MEMORY;
    else if (result == VK_ERROR_DEVICE_LOST)
        status = KPICK_ERROR_DEVICE_LOST;
    return gpu_error(status, "Vulkan error %d while %s", (int)result, task);
}

const gpu_arch gpu_vulkan = {
    sizeof(gpu_vulkan_kernel), sizeof(gpu_vulkan_buffer), gpu_vulkan_load,
    gpu_vulkan_unload,         gpu_vulkan_launch,         gpu_vulkan_allocate,
    gpu_vulkan_release,        gpu_vulkan_copy,           gpu_vulkan_barrier,
};
