/* An instance's physical devices: which can serve, in what order, and what each is known by. */
#ifndef KPICK_DEVICE_VULKAN_PHYSICAL_H
#define KPICK_DEVICE_VULKAN_PHYSICAL_H

#include "device/vulkan/loader.h"

enum { VULKAN_MAX_DEVICES = 128, VULKAN_MAX_FAMILIES = 32 };

typedef struct {
    VkPhysicalDevice devices[VULKAN_MAX_DEVICES];
    uint32_t count;
} vulkan_physical_list;

/* Those with Vulkan 1.1 and a compute queue: discrete GPUs first, software last. */
VkResult vulkan_list_physical(const vulkan_instance *instance, vulkan_physical_list *out);

typedef struct {
    VkQueueFamilyProperties families[VULKAN_MAX_FAMILIES];
    uint32_t count;
} vulkan_family_list;

void vulkan_list_families(const vulkan_instance *instance, VkPhysicalDevice physical,
                          vulkan_family_list *out);

/* A family that computes, with timestamps if any has them. VK_QUEUE_FAMILY_IGNORED if none. */
uint32_t vulkan_compute_family(const vulkan_instance *instance, VkPhysicalDevice physical);

/* The same for every device of one model under one driver. */
kpick_status vulkan_identify(const vulkan_instance *instance, VkPhysicalDevice physical,
                             char identity[KPICK_MAX_NAME + 1]);

#endif
