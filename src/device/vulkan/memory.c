#include "device/vulkan/memory.h"

static VkPhysicalDeviceMemoryProperties memory_of(const vulkan_device *device)
{
    VkPhysicalDeviceMemoryProperties memory;
    device->instance.vkGetPhysicalDeviceMemoryProperties(device->handles.physical_device, &memory);
    return memory;
}

static VkResult allocate(vulkan_device *device, VkMemoryPropertyFlags properties,
                         vulkan_buffer *buffer)
{
    VkMemoryRequirements needs;
    device->vk.vkGetBufferMemoryRequirements(device->handle, buffer->buffer, &needs);
    VkPhysicalDeviceMemoryProperties memory = memory_of(device);
    /* Drivers list the plainest and fastest types first. */
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1) ||
            (memory.memoryTypes[type].propertyFlags & properties) != properties)
            continue;
        VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size,
                                     .memoryTypeIndex = type};
        VkDeviceMemory allocated;
        VkResult result = device->vk.vkAllocateMemory(device->handle, &info, NULL, &allocated);
        if (result == VK_SUCCESS)
            buffer->memory = allocated;
        return result;
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

VkResult vulkan_buffer_create(vulkan_device *device, VkDeviceSize size,
                              VkMemoryPropertyFlags properties, vulkan_buffer *out)
{
    *out = (vulkan_buffer){0};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkResult result = device->vk.vkCreateBuffer(device->handle, &info, NULL, &buffer);
    if (result != VK_SUCCESS)
        return result;
    out->buffer = buffer;
    result = allocate(device, properties, out);
    if (result == VK_SUCCESS)
        result = device->vk.vkBindBufferMemory(device->handle, buffer, out->memory, 0);
    if (result != VK_SUCCESS)
        vulkan_buffer_destroy(device, out);
    return result;
}

void vulkan_buffer_destroy(vulkan_device *device, vulkan_buffer *buffer)
{
    device->vk.vkDestroyBuffer(device->handle, buffer->buffer, NULL);
    device->vk.vkFreeMemory(device->handle, buffer->memory, NULL);
    *buffer = (vulkan_buffer){0};
}

VkDeviceSize vulkan_local_memory_size(const vulkan_device *device)
{
    VkPhysicalDeviceMemoryProperties memory = memory_of(device);
    VkDeviceSize largest = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        if (memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT &&
            memory.memoryHeaps[i].size > largest)
            largest = memory.memoryHeaps[i].size;
    return largest;
}
