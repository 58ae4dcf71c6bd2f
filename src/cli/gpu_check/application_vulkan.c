/* A batch is a command buffer, and a captured one is submitted repeatedly. */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <kpick/vulkan.h>

#include "cli/gpu_check/checks.h"

#define VK(name) ((PFN_##name)driver_function(#name))
#define CALL(name, ...) must_drive(#name, VK(name)(__VA_ARGS__))

static kpick_vulkan_handles handles = {.struct_size = sizeof handles};
static VkCommandPool pool;
static VkCommandBuffer commands;
static bool is_captured;

static void open_pool(void)
{
    must(kpick_vulkan_handles_of(bench.device, &handles));
    const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          handles.queue_family};
    CALL(vkCreateCommandPool, handles.device, &info, NULL, &pool);
    const VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                .commandPool = pool, .commandBufferCount = 1};
    CALL(vkAllocateCommandBuffers, handles.device, &buffer, &commands);
}

static void close_pool(void)
{
    kpick_vulkan_discarded(bench.device, commands);
    VK(vkDestroyCommandPool)(handles.device, pool, NULL);
}

static void barrier(void)
{
    const VkMemoryBarrier memory = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    PFN_vkCmdPipelineBarrier add = VK(vkCmdPipelineBarrier);
    add(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void *begin(bool captured)
{
    const VkCommandBufferBeginInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = captured ? 0 : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    is_captured = captured;
    must(kpick_vulkan_discarded(bench.device, commands));
    if (captured)
        must(kpick_vulkan_reused(bench.device, commands));
    CALL(vkBeginCommandBuffer, commands, &info);
    barrier();
    return commands;
}

static void end(void)
{
    barrier();
    CALL(vkEndCommandBuffer, commands);
}

static void run(void)
{
    const VkSubmitInfo submission = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                     .pCommandBuffers = &commands};
    handles.lock_queue(handles.user);
    CALL(vkQueueSubmit, handles.queue, 1, &submission, VK_NULL_HANDLE);
    handles.unlock_queue(handles.user);
    must(kpick_device_wait(bench.device, NULL, 0));
    if (!is_captured)
        must(kpick_vulkan_completed(bench.device, commands));
}

const application vulkan_application = {open_pool, close_pool, begin, barrier, end, run};
