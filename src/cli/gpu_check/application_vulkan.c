/* A batch is a command buffer, and a captured one is submitted repeatedly. */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <kpick/vulkan.h>

#include "cli/gpu_check/application.h"

#define FIND(name) find_driver_function(device, #name, &self->name)
#define CALL(name, ...) driver_status(#name, self->name(__VA_ARGS__))

typedef struct {
    kpick_device *device;
    kpick_vulkan_handles handles;
    VkCommandPool pool;
    VkCommandBuffer commands;
    bool captured, pending;
    PFN_vkCreateCommandPool vkCreateCommandPool;
    PFN_vkDestroyCommandPool vkDestroyCommandPool;
    PFN_vkAllocateCommandBuffers vkAllocateCommandBuffers;
    PFN_vkBeginCommandBuffer vkBeginCommandBuffer;
    PFN_vkEndCommandBuffer vkEndCommandBuffer;
    PFN_vkCmdPipelineBarrier vkCmdPipelineBarrier;
    PFN_vkQueueSubmit vkQueueSubmit;
} vulkan_state;

static kpick_status open_vulkan(void *state, kpick_device *device)
{
    vulkan_state *self = state;
    self->device = device;
    self->handles.struct_size = sizeof self->handles;
    kpick_status status = kpick_vulkan_handles_of(device, &self->handles);
    status = status ? status : FIND(vkCreateCommandPool);
    status = status ? status : FIND(vkDestroyCommandPool);
    status = status ? status : FIND(vkAllocateCommandBuffers);
    status = status ? status : FIND(vkBeginCommandBuffer);
    status = status ? status : FIND(vkEndCommandBuffer);
    status = status ? status : FIND(vkCmdPipelineBarrier);
    status = status ? status : FIND(vkQueueSubmit);

    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = self->handles.queue_family,
    };
    status =
        status ? status : CALL(vkCreateCommandPool, self->handles.device, &pool, NULL, &self->pool);
    const VkCommandBufferAllocateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = self->pool,
        .commandBufferCount = 1,
    };
    return status ? status
                  : CALL(vkAllocateCommandBuffers, self->handles.device, &buffer, &self->commands);
}

static void close_vulkan(void *state)
{
    vulkan_state *self = state;
    if (!self->commands || self->pending)
        return;
    kpick_vulkan_discarded(self->device, self->commands);
    self->vkDestroyCommandPool(self->handles.device, self->pool, NULL);
}

static void barrier(void *state)
{
    vulkan_state *self = state;
    const VkMemoryBarrier memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    self->vkCmdPipelineBarrier(self->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                               VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
                               1, &memory, 0, NULL, 0, NULL);
}

static kpick_status begin(void *state, bool captured, void **stream)
{
    vulkan_state *self = state;
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = captured ? 0 : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    self->captured = captured;
    *stream = self->commands;
    kpick_status status = kpick_vulkan_discarded(self->device, self->commands);
    if (status == KPICK_OK && captured)
        status = kpick_vulkan_reused(self->device, self->commands);
    status = status ? status : CALL(vkBeginCommandBuffer, self->commands, &info);
    if (status == KPICK_OK)
        barrier(self);
    return status;
}

static kpick_status end(void *state)
{
    vulkan_state *self = state;
    barrier(self);
    return CALL(vkEndCommandBuffer, self->commands);
}

static kpick_status run(void *state)
{
    vulkan_state *self = state;
    const VkSubmitInfo submission = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &self->commands,
    };
    self->handles.lock_queue(self->handles.user);
    kpick_status status = CALL(vkQueueSubmit, self->handles.queue, 1, &submission, VK_NULL_HANDLE);
    self->handles.unlock_queue(self->handles.user);
    status = status ? status : kpick_device_wait(self->device, NULL, 0);
    self->pending = status != KPICK_OK;
    return status || self->captured ? status : kpick_vulkan_completed(self->device, self->commands);
}

const application_table vulkan_application = {
    .state_size = sizeof(vulkan_state),
    .open = open_vulkan,
    .close = close_vulkan,
    .begin = begin,
    .barrier = barrier,
    .end = end,
    .run = run,
};
