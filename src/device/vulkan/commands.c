#include "device/vulkan/commands.h"

#include "device/vulkan/memory.h"
#include "device/vulkan/result.h"

void vulkan_full_barrier(vulkan_device *device, VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask =
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    device->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                    0, 1, &barrier, 0, NULL, 0, NULL);
}

void vulkan_readback_barrier(vulkan_device *device, VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    device->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                    VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void vulkan_separate_runs(kpick_device *base, const device_pass *pass)
{
    vulkan_full_barrier(as_vulkan(base), pass->stream);
}

/* Vulkan does not tell a cache's size, so this errs on the large side. */
static VkDeviceSize flush_size(const vulkan_device *device)
{
    VkDeviceSize wanted = (VkDeviceSize)(device->base.info.is_software ? 32 : 512) << 20;
    VkDeviceSize affordable = vulkan_local_memory_size(device) / 16;
    return wanted < affordable ? wanted : affordable;
}

static VkResult get_flush_buffer(vulkan_device *device, VkBuffer *out)
{
    pthread_mutex_lock(&device->mutex);
    *out = device->flush_buffer.buffer;
    pthread_mutex_unlock(&device->mutex);
    if (*out)
        return VK_SUCCESS;

    vulkan_buffer made;
    VkResult result = vulkan_buffer_create(device, flush_size(device),
                                           VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &made);
    if (result != VK_SUCCESS)
        return result;
    pthread_mutex_lock(&device->mutex);
    if (!device->flush_buffer.buffer)
        device->flush_buffer = made;
    *out = device->flush_buffer.buffer;
    pthread_mutex_unlock(&device->mutex);
    if (*out != made.buffer)
        vulkan_buffer_destroy(device, &made);
    return VK_SUCCESS;
}

kpick_status vulkan_flush_l2(kpick_device *base, const device_pass *pass)
{
    vulkan_device *device = as_vulkan(base);
    VkBuffer buffer;
    VkResult result = get_flush_buffer(device, &buffer);
    if (result != VK_SUCCESS)
        return vulkan_status(base, result, "making a buffer to flush the L2 cache with");
    vulkan_full_barrier(device, pass->stream);
    /* Not a constant that memory compression has a short form for. */
    device->vk.vkCmdFillBuffer(pass->stream, buffer, 0, VK_WHOLE_SIZE, 0x9E3779B9U);
    vulkan_full_barrier(device, pass->stream);
    return KPICK_OK;
}

/* The loader gives both functions if the instance has VK_EXT_debug_utils, and else neither. */
static bool has_labels(const vulkan_instance *instance)
{
    return instance->vkCmdBeginDebugUtilsLabelEXT && instance->vkCmdEndDebugUtilsLabelEXT;
}

void vulkan_range_push(kpick_device *base, const device_pass *pass, const char *label)
{
    const vulkan_instance *instance = &as_vulkan(base)->instance;
    VkDebugUtilsLabelEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                 .pLabelName = label};
    if (has_labels(instance))
        instance->vkCmdBeginDebugUtilsLabelEXT(pass->stream, &info);
}

void vulkan_range_pop(kpick_device *base, const device_pass *pass)
{
    const vulkan_instance *instance = &as_vulkan(base)->instance;
    if (has_labels(instance))
        instance->vkCmdEndDebugUtilsLabelEXT(pass->stream);
}
