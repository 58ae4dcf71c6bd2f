/* Races two ways to zero a buffer on the application's Vulkan device: first with kpick submitting
 * to the queue, then in the application's own command buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include <kpick/vulkan.h>

enum { BUFFER_BYTES = 8 << 20 };

static void check(kpick_status status)
{
    if (status == KPICK_OK)
        return;
    fprintf(stderr, "%s\n", kpick_last_error());
    exit(1);
}

static void check_vk(VkResult result)
{
    if (result >= VK_SUCCESS)
        return;
    fprintf(stderr, "Vulkan failed with %d\n", (int)result);
    exit(result == VK_ERROR_INCOMPATIBLE_DRIVER ? 77 : 1);
}

/* ---- What a Vulkan application already has ------------------------------------------------- */

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue; /* of family 0, which computes on common drivers; kpick checks */
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkBuffer buffer;
static VkDeviceMemory memory;

static void start_application(void)
{
    VkApplicationInfo version = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                 .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &version};
    check_vk(vkCreateInstance(&instance_info, NULL, &instance));
    check_vk(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    check_vk(physical ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
    VkDeviceQueueCreateInfo queue_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue_info};
    check_vk(vkCreateDevice(physical, &device_info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    check_vk(vkCreateCommandPool(device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo commands_info = {.sType =
                                                     VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool,
                                                 .commandBufferCount = 1};
    check_vk(vkAllocateCommandBuffers(device, &commands_info, &commands));

    VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = BUFFER_BYTES,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check_vk(vkCreateBuffer(device, &buffer_info, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> memory_info.memoryTypeIndex & 1))
        memory_info.memoryTypeIndex++;
    check_vk(vkAllocateMemory(device, &memory_info, NULL, &memory));
    check_vk(vkBindBufferMemory(device, buffer, memory, 0));
}

static void stop_application(void)
{
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}

/* ---- The impls: each records into launch->stream, and does nothing else -------------------- */

static int zero_in_pages(void *args, const kpick_launch *launch)
{
    static const char page[4096];
    for (VkDeviceSize at = 0; at < (VkDeviceSize)launch->shape[0]; at += sizeof page)
        vkCmdUpdateBuffer(launch->stream, *(VkBuffer *)args, at, sizeof page, page);
    return 0;
}

static int zero_at_once(void *args, const kpick_launch *launch)
{
    vkCmdFillBuffer(launch->stream, *(VkBuffer *)args, 0, (VkDeviceSize)launch->shape[0], 0);
    return 0;
}

/* ---- Racing them --------------------------------------------------------------------------- */

static void run_frame(kpick_device *gpu, kpick_op *op, const int64_t *shape)
{
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check_vk(vkBeginCommandBuffer(commands, &begin));
    check(kpick_call_on(op, shape, &buffer, commands));
    check_vk(vkEndCommandBuffer(commands));
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
    check_vk(vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE));
    check_vk(vkQueueWaitIdle(queue)); /* an engine would check a fence, frames later */
    check(kpick_vulkan_completed(gpu, commands));
}

static void report(const char *how, kpick_op *op, const int64_t *shape)
{
    const char *winner = kpick_winner(op, shape);
    printf("%s: %s (%s)\n", how, winner ? winner : "no winner yet",
           kpick_verdict_name(kpick_verdict_of(op, shape)));
}

int main(void)
{
    start_application();
    kpick_vulkan_handles handles = {sizeof handles, instance, physical, device, .queue = queue};
    kpick_device *gpu;
    check(kpick_vulkan_adopt(&handles, &gpu));
    puts(kpick_device_describe(gpu)->name);

    kpick_context *context;
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, "zero", .rank = 1, .device = gpu};
    kpick_impl_desc pages = {sizeof pages, "in-pages", .run = zero_in_pages};
    kpick_impl_desc once = {sizeof once, "at-once", .run = zero_at_once};
    check(kpick_context_create(NULL, &context));
    check(kpick_op_create(context, &desc, &op));
    check(kpick_op_add(op, &pages));
    check(kpick_op_add(op, &once));

    const int64_t all[] = {BUFFER_BYTES};
    check(kpick_tune(op, all, &buffer));
    report("tuned on the queue", op, all);

    const int64_t half[] = {BUFFER_BYTES / 2};
    for (int frame = 0; frame < 1000 && !kpick_winner(op, half); frame++)
        run_frame(gpu, op, half);
    report("raced in our own command buffer", op, half);

    kpick_context_destroy(context);
    kpick_device_close(gpu);
    stop_application();
    return 0;
}
