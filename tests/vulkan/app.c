#include "vulkan/app.h"

#include <dlfcn.h>
#include <stdio.h>

#include <count.spv.h>

#include "support/testing.h"

#define assert_vk(call) assert_int_equal(call, VK_SUCCESS)
#define INSTANCE_FUNCTION(instance, name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

enum { COUNTER_BYTES = 8 };

application app;

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                         VkDebugUtilsMessageTypeFlagsEXT types,
                         const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity, (void)types, (void)user;
    if (app.complaints++ < 5 && !app.expects_complaints)
        fprintf(stderr, "%s\n", data->pMessage);
    return VK_FALSE;
}

VkDebugUtilsMessengerEXT app_listen(VkInstance instance)
{
    VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = complain};
    VkDebugUtilsMessengerEXT messenger;
    assert_vk(INSTANCE_FUNCTION(instance, vkCreateDebugUtilsMessengerEXT)(instance, &info, NULL,
                                                                          &messenger));
    return messenger;
}

void app_stop_listening(VkInstance instance, VkDebugUtilsMessengerEXT messenger)
{
    INSTANCE_FUNCTION(instance, vkDestroyDebugUtilsMessengerEXT)(instance, messenger, NULL);
}

static bool create_instance(void)
{
    VkValidationFeatureEnableEXT synchronisation =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                        .enabledValidationFeatureCount = 1,
                                        .pEnabledValidationFeatures = &synchronisation};
    VkApplicationInfo version = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                 .apiVersion = VK_API_VERSION_1_2};
    const char *layer = VALIDATION_LAYER;
    const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pNext = &features,
                                 .pApplicationInfo = &version,
                                 .enabledLayerCount = 1,
                                 .ppEnabledLayerNames = &layer,
                                 .enabledExtensionCount = COUNT_OF(extensions),
                                 .ppEnabledExtensionNames = extensions};
    if (vkCreateInstance(&info, NULL, &app.instance) != VK_SUCCESS) {
        app.instance = NULL;
        return false;
    }
    /* Once unloaded, their own globals would look like leaks. */
    dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    dlopen("libVkLayer_khronos_validation.so", RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    app.messenger = app_listen(app.instance);
    return true;
}

/* A real GPU would take the tests' hangs for its own. */
static bool find_software_device(void)
{
    VkPhysicalDevice devices[32];
    uint32_t count = COUNT_OF(devices);
    if (vkEnumeratePhysicalDevices(app.instance, &count, devices) < VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            app.physical = devices[i];
    }
    return app.physical != NULL;
}

static void create_device(void)
{
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkPhysicalDeviceVulkan12Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = true};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    assert_vk(vkCreateDevice(app.physical, &info, NULL, &app.device));
    vkGetDeviceQueue(app.device, 0, 0, &app.queue);

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    assert_vk(vkCreateCommandPool(app.device, &pool, NULL, &app.pool));
    VkSemaphoreTypeCreateInfo timeline = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo gate = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                  .pNext = &timeline};
    assert_vk(vkCreateSemaphore(app.device, &gate, NULL, &app.gate));
}

/* lavapipe has one memory type, which the host can see. */
static void create_counter(void)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = COUNTER_BYTES + 4,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    assert_vk(vkCreateBuffer(app.device, &info, NULL, &app.counter));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(app.device, app.counter, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size};
    assert_vk(vkAllocateMemory(app.device, &memory, NULL, &app.counter_memory));
    assert_vk(vkBindBufferMemory(app.device, app.counter, app.counter_memory, 0));
    void *mapped;
    assert_vk(vkMapMemory(app.device, app.counter_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    app.runs = memset(mapped, 0, info.size);
}

static void create_descriptors(void)
{
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding};
    assert_vk(vkCreateDescriptorSetLayout(app.device, &layout, NULL, &app.set_layout));
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    assert_vk(vkCreateDescriptorPool(app.device, &pool, NULL, &app.set_pool));
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = app.set_pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &app.set_layout};
    assert_vk(vkAllocateDescriptorSets(app.device, &set, &app.set));
    VkDescriptorBufferInfo counter = {app.counter, 0, COUNTER_BYTES};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = app.set,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo = &counter};
    vkUpdateDescriptorSets(app.device, 1, &write, 0, NULL);
}

static void create_pipeline(void)
{
    VkPushConstantRange iterations = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &app.set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &iterations};
    assert_vk(vkCreatePipelineLayout(app.device, &layout, NULL, &app.layout));
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof count_spirv,
                                     .pCode = count_spirv};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = app.layout};
    assert_vk(vkCreateShaderModule(app.device, &code, NULL, &info.stage.module));
    assert_vk(vkCreateComputePipelines(app.device, VK_NULL_HANDLE, 1, &info, NULL, &app.pipeline));
    vkDestroyShaderModule(app.device, info.stage.module, NULL);
}

int app_start(void **state)
{
    (void)state;
    if (!create_instance() || !find_software_device())
        return 0;
    create_device();
    create_counter();
    create_descriptors();
    create_pipeline();
    /* Compiles the kernel, which is then no part of any deadline. */
    VkCommandBuffer commands = app_begin(NULL);
    app_dispatch(commands, 1);
    app_end(commands);
    app_submit_and_wait(commands);
    return app.complaints;
}

int app_stop(void **state)
{
    (void)state;
    if (app.device) {
        vkDestroyPipeline(app.device, app.pipeline, NULL);
        vkDestroyPipelineLayout(app.device, app.layout, NULL);
        vkDestroyDescriptorPool(app.device, app.set_pool, NULL);
        vkDestroyDescriptorSetLayout(app.device, app.set_layout, NULL);
        vkDestroyBuffer(app.device, app.counter, NULL);
        vkFreeMemory(app.device, app.counter_memory, NULL);
        vkDestroySemaphore(app.device, app.gate, NULL);
        vkDestroyCommandPool(app.device, app.pool, NULL);
        vkDestroyDevice(app.device, NULL);
    }
    if (app.instance) {
        app_stop_listening(app.instance, app.messenger);
        vkDestroyInstance(app.instance, NULL);
    }
    return app.complaints;
}

kpick_vulkan_handles app_handles(void)
{
    return (kpick_vulkan_handles){.struct_size = sizeof(kpick_vulkan_handles),
                                  .instance = app.instance,
                                  .physical_device = app.physical,
                                  .device = app.device,
                                  .queue = app.queue};
}

void app_dispatch(VkCommandBuffer commands, uint32_t iterations)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app.pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app.layout, 0, 1, &app.set, 0,
                            NULL);
    vkCmdPushConstants(commands, app.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof iterations,
                       &iterations);
    vkCmdDispatch(commands, 1, 1, 1);
    /* The layer misses a race between two dispatches, but sees one between two transfers. */
    vkCmdFillBuffer(commands, app.counter, COUNTER_BYTES, 4, 0);
}

void app_barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

VkCommandBuffer app_begin(VkCommandBuffer commands)
{
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = app.pool,
                                        .commandBufferCount = 1};
    if (commands)
        assert_vk(vkResetCommandBuffer(commands, 0));
    else
        assert_vk(vkAllocateCommandBuffers(app.device, &info, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    assert_vk(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void app_end(VkCommandBuffer commands)
{
    app_barrier(commands);
    assert_vk(vkEndCommandBuffer(commands));
}

void app_submit_and_wait(VkCommandBuffer commands)
{
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
    assert_vk(vkQueueSubmit(app.queue, 1, &batch, VK_NULL_HANDLE));
    assert_vk(vkQueueWaitIdle(app.queue));
}

VkResult app_submit_behind_gate(VkSubmitInfo batch, VkFence fence)
{
    uint64_t opened = app.gate_value + 1;
    VkTimelineSemaphoreSubmitInfo values = {.sType =
                                                VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .waitSemaphoreValueCount = 1,
                                            .pWaitSemaphoreValues = &opened};
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    batch.pNext = &values;
    batch.waitSemaphoreCount = 1;
    batch.pWaitSemaphores = &app.gate;
    batch.pWaitDstStageMask = &stages;
    return vkQueueSubmit(app.queue, 1, &batch, fence);
}

void app_block_queue(void)
{
    VkSubmitInfo nothing = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    assert_vk(app_submit_behind_gate(nothing, VK_NULL_HANDLE));
}

void app_finish(void)
{
    VkSemaphoreSignalInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                    .semaphore = app.gate,
                                    .value = ++app.gate_value};
    assert_vk(vkSignalSemaphore(app.device, &signal));
    assert_vk(vkQueueWaitIdle(app.queue));
}
