/* Vulkan's functions, through volk. Its global pointers are private to loader.c; all other code
 * calls through these tables, so that devices of different instances can work side by side. */
#ifndef KPICK_DEVICE_VULKAN_LOADER_H
#define KPICK_DEVICE_VULKAN_LOADER_H

#include <volk.h>

#include <kpick/kpick.h>

#define VULKAN_INSTANCE_FUNCTIONS(X)                                                               \
    X(vkGetInstanceProcAddr)                                                                       \
    X(vkGetDeviceProcAddr)                                                                         \
    X(vkCreateInstance)                                                                            \
    X(vkDestroyInstance)                                                                           \
    X(vkCreateDevice)                                                                              \
    X(vkEnumerateInstanceVersion)                                                                  \
    X(vkEnumerateInstanceExtensionProperties)                                                      \
    X(vkEnumerateDeviceExtensionProperties)                                                        \
    X(vkEnumeratePhysicalDevices)                                                                  \
    X(vkGetPhysicalDeviceFeatures2)                                                                \
    X(vkGetPhysicalDeviceMemoryProperties)                                                         \
    X(vkGetPhysicalDeviceProperties)                                                               \
    X(vkGetPhysicalDeviceProperties2)                                                              \
    X(vkGetPhysicalDeviceQueueFamilyProperties)                                                    \
    X(vkCmdBeginDebugUtilsLabelEXT)                                                                \
    X(vkCmdEndDebugUtilsLabelEXT)

typedef struct {
    VkInstance handle;
#define VULKAN_DECLARE(name) PFN_##name name;
    VULKAN_INSTANCE_FUNCTIONS(VULKAN_DECLARE)
#undef VULKAN_DECLARE
} vulkan_instance;

/* Opens libvulkan.so.1, which then stays loaded. KPICK_ERROR_ABSENT gives the reason. */
kpick_status vulkan_system_loader(PFN_vkGetInstanceProcAddr *out);

/* With no handle, only the functions that need no instance are of use. */
void vulkan_load_instance(PFN_vkGetInstanceProcAddr loader, VkInstance handle,
                          vulkan_instance *out);

void vulkan_load_device(const vulkan_instance *instance, VkDevice handle,
                        struct VolkDeviceTable *out);

#endif
