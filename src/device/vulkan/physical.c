#include "device/vulkan/physical.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/result.h"
#include "support/error.h"

void vulkan_list_families(const vulkan_instance *instance, VkPhysicalDevice physical,
                          vulkan_family_list *out)
{
    /* Layers expect to see the count asked for first. */
    instance->vkGetPhysicalDeviceQueueFamilyProperties(physical, &out->count, NULL);
    if (out->count > VULKAN_MAX_FAMILIES)
        out->count = VULKAN_MAX_FAMILIES;
    instance->vkGetPhysicalDeviceQueueFamilyProperties(physical, &out->count, out->families);
}

uint32_t vulkan_compute_family(const vulkan_instance *instance, VkPhysicalDevice physical)
{
    vulkan_family_list list;
    vulkan_list_families(instance, physical, &list);
    uint32_t first = VK_QUEUE_FAMILY_IGNORED;
    for (uint32_t i = 0; i < list.count; i++) {
        if (!(list.families[i].queueFlags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (list.families[i].timestampValidBits > 0)
            return i;
        if (first == VK_QUEUE_FAMILY_IGNORED)
            first = i;
    }
    return first;
}

VkResult vulkan_list_physical(const vulkan_instance *instance, vulkan_physical_list *out)
{
    static const VkPhysicalDeviceType order[] = {
        VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
        VK_PHYSICAL_DEVICE_TYPE_CPU};
    out->count = 0;
    vulkan_physical_list all = {.count = VULKAN_MAX_DEVICES};
    VkResult result =
        instance->vkEnumeratePhysicalDevices(instance->handle, &all.count, all.devices);
    if (result < VK_SUCCESS)
        return result;

    for (size_t place = 0; place < sizeof order / sizeof *order; place++)
        for (uint32_t i = 0; i < all.count; i++) {
            VkPhysicalDeviceProperties properties;
            instance->vkGetPhysicalDeviceProperties(all.devices[i], &properties);
            if (properties.deviceType == order[place] &&
                properties.apiVersion >= VK_API_VERSION_1_1 &&
                vulkan_compute_family(instance, all.devices[i]) != VK_QUEUE_FAMILY_IGNORED)
                out->devices[out->count++] = all.devices[i];
        }
    return VK_SUCCESS;
}

static kpick_status find_extension(const vulkan_instance *instance, VkPhysicalDevice physical,
                                   const char *name, bool *found)
{
    uint32_t count = 0;
    VkResult result = instance->vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    if (result == VK_SUCCESS && count > 0) {
        VkExtensionProperties *extensions = calloc(count, sizeof *extensions);
        if (!extensions)
            return error_no_memory("listing a device's extensions");
        result = instance->vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions);
        for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++)
            *found |= strcmp(extensions[i].extensionName, name) == 0;
        free(extensions);
    }
    return vulkan_status(NULL, result, "listing a device's extensions");
}

kpick_status vulkan_identify(const vulkan_instance *instance, VkPhysicalDevice physical,
                             char identity[KPICK_MAX_NAME + 1])
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    instance->vkGetPhysicalDeviceProperties(physical, &all.properties);

    /* Some drivers never change driverVersion: only driverInfo tells their releases apart. */
    bool describes_driver = all.properties.apiVersion >= VK_API_VERSION_1_2;
    if (!describes_driver) {
        kpick_status status = find_extension(
            instance, physical, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, &describes_driver);
        if (status != KPICK_OK)
            return status;
    }
    if (describes_driver)
        instance->vkGetPhysicalDeviceProperties2(physical, &all);

    snprintf(identity, KPICK_MAX_NAME + 1, "%.90s, %04x:%04x, driver %#x%s%.24s%s%.96s",
             all.properties.deviceName, all.properties.vendorID, all.properties.deviceID,
             all.properties.driverVersion, *driver.driverName ? " " : "", driver.driverName,
             *driver.driverInfo ? " " : "", driver.driverInfo);
    return KPICK_OK;
}
