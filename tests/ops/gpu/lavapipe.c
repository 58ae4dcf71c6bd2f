#include "ops/gpu/lavapipe.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include <vulkan/vulkan_core.h>

#include "support/testing.h"

static atomic_long messages;
static VkDebugUtilsMessengerEXT messenger;

static VkBool32 count_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                              VkDebugUtilsMessageTypeFlagsEXT type,
                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity, (void)type, (void)user;
    fprintf(stderr, "%s\n", data->pMessage);
    messages++;
    return VK_FALSE;
}

long lavapipe_messages(void)
{
    return messages;
}

static VkInstance create_instance(void)
{
    VkValidationFeaturesEXT features = {
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures =
            &(VkValidationFeatureEnableEXT){
                VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT},
    };
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = &features,
        .pApplicationInfo = &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .apiVersion = VK_API_VERSION_1_2},
        .enabledLayerCount = 1,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = 2,
        .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                                    VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME},
    };
    VkInstance instance;
    if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS)
        return NULL;
    VkDebugUtilsMessengerCreateInfoEXT listener = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = count_message,
    };
    PFN_vkCreateDebugUtilsMessengerEXT listen =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance,
                                                                  "vkCreateDebugUtilsMessengerEXT");
    assert_int_equal(listen(instance, &listener, NULL, &messenger), VK_SUCCESS);
    return instance;
}

static VkPhysicalDevice find_lavapipe(VkInstance instance)
{
    VkPhysicalDevice devices[16];
    uint32_t count = COUNT_OF(devices);
    if (vkEnumeratePhysicalDevices(instance, &count, devices) < VK_SUCCESS)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (strstr(properties.deviceName, "llvmpipe"))
            return devices[i];
    }
    return NULL;
}

bool lavapipe_open(kpick_vulkan_handles *handles)
{
    *handles = (kpick_vulkan_handles){.struct_size = sizeof *handles,
                                      .instance = create_instance(),
                                      .flags = KPICK_VULKAN_BUFFER_DEVICE_ADDRESS};
    if (!handles->instance || !(handles->physical_device = find_lavapipe(handles->instance)))
        return false;
    /* The sanitizers' suppressions go by library, so both must still be loaded at exit. */
    dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    dlopen("libVkLayer_khronos_validation.so", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);

    VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .bufferDeviceAddress = VK_TRUE,
    };
    VkDeviceQueueCreateInfo one_queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &one_queue};
    VkDevice device;
    VkQueue queue;
    assert_int_equal(vkCreateDevice(handles->physical_device, &info, NULL, &device), VK_SUCCESS);
    vkGetDeviceQueue(device, 0, 0, &queue);
    handles->device = device;
    handles->queue = queue;
    return true;
}

void lavapipe_close(const kpick_vulkan_handles *handles)
{
    if (!handles->instance)
        return;
    vkDestroyDevice(handles->device, NULL);
    ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
        handles->instance, "vkDestroyDebugUtilsMessengerEXT"))(handles->instance, messenger, NULL);
    vkDestroyInstance(handles->instance, NULL);
}
