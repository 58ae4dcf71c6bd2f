/* Devices that kpick creates itself, each with an instance of its own. */
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/arch.h"
#include "device/vulkan/physical.h"
#include "device/vulkan/result.h"
#include "support/error.h"

static kpick_status find_debug_utils(const vulkan_instance *global, bool *found)
{
    uint32_t count = 0;
    if (global->vkEnumerateInstanceExtensionProperties(NULL, &count, NULL) != VK_SUCCESS || !count)
        return KPICK_OK;
    VkExtensionProperties *extensions = calloc(count, sizeof *extensions);
    if (!extensions)
        return error_no_memory("listing Vulkan's extensions");
    if (global->vkEnumerateInstanceExtensionProperties(NULL, &count, extensions) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            *found |= strcmp(extensions[i].extensionName, VK_EXT_DEBUG_UTILS_EXTENSION_NAME) == 0;
    free(extensions);
    return KPICK_OK;
}

static kpick_status creation_status(VkResult result, const char *task)
{
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED)
        return error_set(KPICK_ERROR_ABSENT,
                         "the Vulkan loader has no working driver (%s while %s)",
                         vulkan_result_name(result), task);
    return vulkan_status(NULL, result, task);
}

static kpick_status create_instance(vulkan_instance *out)
{
    PFN_vkGetInstanceProcAddr loader;
    kpick_status status = vulkan_system_loader(&loader);
    if (status != KPICK_OK)
        return status;
    vulkan_load_instance(loader, VK_NULL_HANDLE, out);
    if (!out->vkEnumerateInstanceVersion)
        return error_set(KPICK_ERROR_ABSENT, "the Vulkan loader is older than version 1.1");
    bool has_debug_utils = false;
    status = find_debug_utils(out, &has_debug_utils);
    if (status != KPICK_OK)
        return status;

    /* From 1.1 on, a loader accepts any version here, and each device offers what it has. */
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = "kpick",
                                     .apiVersion = VK_MAKE_VERSION(1, 3, 0)};
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = has_debug_utils,
                                 .ppEnabledExtensionNames = &extension};
    VkInstance handle;
    VkResult result = out->vkCreateInstance(&info, NULL, &handle);
    if (result == VK_SUCCESS)
        vulkan_load_instance(loader, handle, out);
    return creation_status(result, "creating an instance");
}

/* The loader unloads its drivers with the last instance, which is slow to undo, and leaks. This
 * one is never used, so it starts no driver's threads. */
static void keep_drivers_loaded(void)
{
    static vulkan_instance kept;
    create_instance(&kept); /* a failure shows again in the instance that is wanted */
}

/* On success the caller destroys the instance. */
static kpick_status list_devices(vulkan_instance *instance, vulkan_physical_list *list)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_drivers_loaded);

    kpick_status status = create_instance(instance);
    if (status != KPICK_OK)
        return status;
    status = creation_status(vulkan_list_physical(instance, list), "listing devices");
    if (status == KPICK_OK && list->count == 0)
        status = error_set(KPICK_ERROR_ABSENT, "no device has Vulkan 1.1 and a compute queue");
    if (status != KPICK_OK)
        instance->vkDestroyInstance(instance->handle, NULL);
    return status;
}

kpick_status vulkan_count(size_t *count)
{
    /* Each opening asks, and listing costs an instance. */
    static atomic_size_t known;
    *count = known;
    if (*count > 0)
        return KPICK_OK;

    vulkan_instance instance = {0};
    vulkan_physical_list list = {0};
    kpick_status status = list_devices(&instance, &list);
    if (status != KPICK_OK)
        return status;
    instance.vkDestroyInstance(instance.handle, NULL);
    known = *count = list.count;
    return KPICK_OK;
}

/* Fills in the device, and its flags. */
static VkResult create_device(const vulkan_instance *instance, kpick_vulkan_handles *handles)
{
    VkPhysicalDeviceProperties properties;
    instance->vkGetPhysicalDeviceProperties(handles->physical_device, &properties);
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES};
    VkPhysicalDeviceFeatures2 features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        .pNext = properties.apiVersion >= VK_API_VERSION_1_2 ? &addresses : NULL};
    instance->vkGetPhysicalDeviceFeatures2(handles->physical_device, &features);
    /* No others: some, such as robust buffer access, slow kernels down. */
    features.features = (VkPhysicalDeviceFeatures){.shaderInt64 = features.features.shaderInt64};
    addresses.bufferDeviceAddressCaptureReplay = VK_FALSE;
    addresses.bufferDeviceAddressMultiDevice = VK_FALSE;
    handles->flags = addresses.bufferDeviceAddress ? KPICK_VULKAN_BUFFER_DEVICE_ADDRESS : 0;

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = handles->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    VkDevice device = VK_NULL_HANDLE;
    VkResult result = instance->vkCreateDevice(handles->physical_device, &info, NULL, &device);
    handles->device = device;
    return result;
}

static kpick_status open_physical(const vulkan_instance *instance, VkPhysicalDevice physical,
                                  kpick_device **out)
{
    kpick_vulkan_handles handles = {.struct_size = sizeof handles,
                                    .instance = instance->handle,
                                    .physical_device = physical,
                                    .queue_family = vulkan_compute_family(instance, physical),
                                    .get_instance_proc_addr =
                                        (kpick_function)instance->vkGetInstanceProcAddr};
    VkResult result = create_device(instance, &handles);
    if (result != VK_SUCCESS)
        return vulkan_status(NULL, result, "creating a device");

    struct VolkDeviceTable vk;
    vulkan_load_device(instance, handles.device, &vk);
    VkQueue queue;
    vk.vkGetDeviceQueue(handles.device, handles.queue_family, 0, &queue);
    handles.queue = queue;
    kpick_status status = vulkan_device_create(&handles, true, out);
    if (status != KPICK_OK)
        vk.vkDestroyDevice(handles.device, NULL);
    return status;
}

kpick_status vulkan_open(uint32_t index, kpick_device **out)
{
    *out = NULL;
    vulkan_instance instance = {0};
    vulkan_physical_list list = {0};
    kpick_status status = list_devices(&instance, &list);
    if (status != KPICK_OK)
        return status;
    if (index < list.count)
        status = open_physical(&instance, list.devices[index], out);
    else
        status = error_set(KPICK_ERROR_ABSENT, "vulkan:%u has gone since it was counted", index);
    if (status != KPICK_OK)
        instance.vkDestroyInstance(instance.handle, NULL);
    return status;
}
