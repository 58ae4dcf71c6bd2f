/* Device-local buffers, which the host reaches through a staging buffer. */
#include <string.h>

#include "gpu/vulkan.h"

#define MAX_STAGING_BYTES ((size_t)16 << 20)
#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define TRANSFERS (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)

/* The first type with these properties and room in its heap: Vulkan lists the plainest and the
 * fastest first. */
static bool find_memory_type(const gpu_vulkan_driver *vk, const VkMemoryRequirements *needs,
                             VkMemoryPropertyFlags properties, uint32_t *index)
{
    VkPhysicalDeviceMemoryProperties memory;
    vk->GetPhysicalDeviceMemoryProperties(vk->handles.physical_device, &memory);
    for (*index = 0; *index < memory.memoryTypeCount; ++*index) {
        const VkMemoryType *type = &memory.memoryTypes[*index];
        if ((needs->memoryTypeBits >> *index & 1) &&
            (type->propertyFlags & properties) == properties &&
            needs->size <= memory.memoryHeaps[type->heapIndex].size)
            return true;
    }
    return false;
}

static VkResult allocate_memory(const gpu_vulkan_driver *vk, VkBuffer buffer, bool is_staging,
                                VkDeviceMemory *memory)
{
    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(vk->handles.device, buffer, &needs);
    VkMemoryAllocateFlagsInfo addressable = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
    };
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = is_staging ? NULL : &addressable,
        .allocationSize = needs.size,
    };
    /* The host reads uncached memory very slowly. */
    VkMemoryPropertyFlags best = is_staging ? HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                            : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    if (!find_memory_type(vk, &needs, best, &info.memoryTypeIndex) &&
        !(is_staging && find_memory_type(vk, &needs, HOST_MEMORY, &info.memoryTypeIndex)))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return vk->AllocateMemory(vk->handles.device, &info, NULL, memory);
}

static void destroy_storage(const gpu_vulkan_driver *vk, const gpu_vulkan_storage *storage)
{
    vk->DestroyBuffer(vk->handles.device, storage->buffer, NULL);
    vk->FreeMemory(vk->handles.device, storage->memory, NULL);
}

static kpick_status create_storage(const gpu_vulkan_driver *vk, size_t bytes, bool is_staging,
                                   gpu_vulkan_storage *storage)
{
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes,
        .usage = is_staging ? TRANSFERS
                            : TRANSFERS | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    };
    VkResult result = vk->CreateBuffer(vk->handles.device, &info, NULL, &storage->buffer);
    if (result != VK_SUCCESS)
        return gpu_vulkan_check(result, "creating a buffer");
    result = allocate_memory(vk, storage->buffer, is_staging, &storage->memory);
    if (result == VK_SUCCESS)
        result = vk->BindBufferMemory(vk->handles.device, storage->buffer, storage->memory, 0);
    else
        storage->memory = VK_NULL_HANDLE;
    if (result != VK_SUCCESS)
        destroy_storage(vk, storage);
    return gpu_vulkan_check(result, "allocating a buffer");
}

kpick_status gpu_vulkan_allocate(gpu_buffer *base)
{
    gpu_vulkan_buffer *buffer = (gpu_vulkan_buffer *)base;
    gpu_vulkan_driver *vk = &buffer->vk;
    kpick_status status = gpu_vulkan_find_driver(base->device, vk);
    if (status == KPICK_OK && !vk->handles.queue)
        status = gpu_error(KPICK_ERROR_INVALID, "a buffer needs a device with a queue");
    if (status == KPICK_OK)
        status = create_storage(vk, base->bytes, false, &buffer->storage);
    if (status != KPICK_OK)
        return status;
    VkBufferDeviceAddressInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
        .buffer = buffer->storage.buffer,
    };
    VkDeviceAddress address = vk->GetBufferDeviceAddress(vk->handles.device, &info);
    base->address = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    return KPICK_OK;
}

void gpu_vulkan_release(gpu_buffer *base)
{
    const gpu_vulkan_buffer *buffer = (const gpu_vulkan_buffer *)base;
    destroy_storage(&buffer->vk, &buffer->storage);
}

/* Shows all earlier writes to all later work, and to the host. */
static void record_barrier(const gpu_vulkan_driver *vk, VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                           &barrier, 0, NULL, 0, NULL);
}

kpick_status gpu_vulkan_barrier(kpick_device *device, void *stream)
{
    gpu_vulkan_driver vk;
    kpick_status status = gpu_vulkan_find_driver(device, &vk);
    if (status == KPICK_OK)
        record_barrier(&vk, stream);
    return status;
}

static VkResult submit_copy(const gpu_vulkan_driver *vk, VkCommandPool pool, VkBuffer from,
                            VkBuffer to, const VkBufferCopy *region)
{
    VkCommandBufferAllocateInfo one = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool,
        .commandBufferCount = 1,
    };
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    VkResult result = vk->AllocateCommandBuffers(vk->handles.device, &one, &commands);
    if (result == VK_SUCCESS)
        result = vk->BeginCommandBuffer(commands, &begin);
    if (result != VK_SUCCESS)
        return result;
    record_barrier(vk, commands);
    vk->CmdCopyBuffer(commands, from, to, 1, region);
    record_barrier(vk, commands);
    result = vk->EndCommandBuffer(commands);
    if (result != VK_SUCCESS)
        return result;

    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    vk->handles.lock_queue(vk->handles.user);
    result = vk->QueueSubmit(vk->handles.queue, 1, &submit, VK_NULL_HANDLE);
    vk->handles.unlock_queue(vk->handles.user);
    return result;
}

/* One copy's own objects, so that threads share nothing. */
typedef struct {
    gpu_vulkan_storage storage;
    size_t bytes;
    void *mapped;
    VkCommandPool pool;
    bool in_flight;
} staging;

static kpick_status copy_through(const gpu_vulkan_buffer *buffer, staging *stage, const char *from,
                                 char *to, size_t bytes)
{
    VkBuffer near = stage->storage.buffer, far = buffer->storage.buffer;
    for (size_t done = 0; done < bytes; done += stage->bytes) {
        size_t part = bytes - done < stage->bytes ? bytes - done : stage->bytes;
        VkBufferCopy region = {from ? 0 : done, from ? done : 0, part};
        if (from)
            memcpy(stage->mapped, from + done, part);
        kpick_status status = gpu_vulkan_check(
            submit_copy(&buffer->vk, stage->pool, from ? near : far, from ? far : near, &region),
            "copying");
        if (status != KPICK_OK)
            return status;
        status = kpick_device_wait(buffer->base.device, NULL, 0);
        stage->in_flight = status != KPICK_OK;
        if (status != KPICK_OK)
            return status;
        if (!from)
            memcpy(to + done, stage->mapped, part);
    }
    return KPICK_OK;
}

kpick_status gpu_vulkan_copy(const gpu_buffer *base, const void *from, void *to, size_t bytes)
{
    const gpu_vulkan_buffer *buffer = (const gpu_vulkan_buffer *)base;
    const gpu_vulkan_driver *vk = &buffer->vk;
    VkDevice device = vk->handles.device;
    staging stage = {.bytes = bytes < MAX_STAGING_BYTES ? bytes : MAX_STAGING_BYTES};
    kpick_status status = create_storage(vk, stage.bytes, true, &stage.storage);
    if (status != KPICK_OK)
        return status;

    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = vk->handles.queue_family,
    };
    VkResult result = vk->MapMemory(device, stage.storage.memory, 0, stage.bytes, 0, &stage.mapped);
    if (result == VK_SUCCESS)
        result = vk->CreateCommandPool(device, &pool, NULL, &stage.pool);
    status = gpu_vulkan_check(result, "preparing a copy");
    if (status == KPICK_OK) {
        status = copy_through(buffer, &stage, from, to, bytes);
        if (stage.in_flight)
            return status;
        vk->DestroyCommandPool(device, stage.pool, NULL);
    }
    destroy_storage(vk, &stage.storage);
    return status;
}
