/* An application that uses Vulkan beside kpick: through libvulkan, or with EMBED_VOLK through its
 * own volk. Exits with 77 if there is no Vulkan device. */
#ifdef EMBED_VOLK
#define VOLK_IMPLEMENTATION
#include <volk.h>
#else
#include <vulkan/vulkan.h>
#endif

#include <stdio.h>
#include <stdlib.h>

#include <kpick/vulkan.h>

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s does not hold (%s)\n", what, kpick_last_error());
    exit(1);
}

#define REQUIRE(condition) require(condition, #condition)

static int record_barrier(void *args, const kpick_launch *launch)
{
    (void)args;
    vkCmdPipelineBarrier(launch->stream, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    return 0;
}

static void race_on(kpick_device *device)
{
    kpick_context *context;
    kpick_op *op;
    kpick_op_desc desc = {sizeof desc, "barrier", .device = device};
    kpick_policy policy = {sizeof policy, .active_trials = 2};
    REQUIRE(kpick_context_create(NULL, &context) == KPICK_OK);
    REQUIRE(kpick_op_create(context, &desc, &op) == KPICK_OK);
    REQUIRE(kpick_op_set_policy(op, &policy) == KPICK_OK);
    for (int i = 0; i < 2; i++) {
        kpick_impl_desc impl = {sizeof impl, i ? "b" : "a", .run = record_barrier};
        REQUIRE(kpick_op_add(op, &impl) == KPICK_OK);
    }
    REQUIRE(kpick_tune(op, NULL, NULL) == KPICK_OK && kpick_winner(op, NULL));
    kpick_context_destroy(context);
}

int main(void)
{
#ifdef EMBED_VOLK
    if (volkInitialize() != VK_SUCCESS)
        return 77;
#endif
    VkApplicationInfo version = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                 .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &version};
    VkInstance instance;
    if (vkCreateInstance(&instance_info, NULL, &instance) != VK_SUCCESS)
        return 77;
#ifdef EMBED_VOLK
    volkLoadInstanceOnly(instance);
#endif
    VkPhysicalDevice physical;
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(instance, &count, &physical) < VK_SUCCESS || count == 0)
        return 77;
    VkDeviceQueueCreateInfo queue_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue_info};
    VkDevice device;
    REQUIRE(vkCreateDevice(physical, &device_info, NULL, &device) == VK_SUCCESS);
#ifdef EMBED_VOLK
    volkLoadDevice(device);
#endif
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);

    kpick_vulkan_handles handles = {sizeof handles, instance, physical, device, .queue = queue};
    kpick_device *adopted, *opened;
    REQUIRE(kpick_vulkan_adopt(&handles, &adopted) == KPICK_OK);
    REQUIRE(kpick_device_open("vulkan", &opened) == KPICK_OK);
    kpick_device_close(opened);
#ifdef EMBED_VOLK
    REQUIRE(volkGetLoadedInstance() == instance && volkGetLoadedDevice() == device);
#endif
    race_on(adopted);
    kpick_device_close(adopted);

    REQUIRE(vkQueueWaitIdle(queue) == VK_SUCCESS);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
