/* An application with its own Vulkan objects, on a software device, under the validation layer. */
#ifndef KPICK_TESTS_VULKAN_APP_H
#define KPICK_TESTS_VULKAN_APP_H

#include <stdatomic.h>
#include <vulkan/vulkan.h>

#include <kpick/vulkan.h>

typedef struct {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkSemaphore gate; /* a timeline, behind which work hangs */
    uint64_t gate_value;
    VkBuffer counter;
    VkDeviceMemory counter_memory;
    uint32_t *runs; /* of the kernel */
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    atomic_int complaints; /* from the validation layer */
    bool expects_complaints;
} application;

extern application app;

#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

/* For cmocka groups. Without lavapipe or the layer, app.device stays NULL. */
int app_start(void **state);
int app_stop(void **state);

/* Counts in app.complaints what the layer says of an instance. */
VkDebugUtilsMessengerEXT app_listen(VkInstance instance);
void app_stop_listening(VkInstance instance, VkDebugUtilsMessengerEXT messenger);

kpick_vulkan_handles app_handles(void);

/* Records the kernel, which adds 1 to *app.runs. */
void app_dispatch(VkCommandBuffer commands, uint32_t iterations);
void app_barrier(VkCommandBuffer commands);

/* Starts recording afresh; NULL makes a new buffer. */
VkCommandBuffer app_begin(VkCommandBuffer commands);
void app_end(VkCommandBuffer commands);
void app_submit_and_wait(VkCommandBuffer commands);

/* The batch, and so all later work, hangs until the gate is opened. */
VkResult app_submit_behind_gate(VkSubmitInfo batch, VkFence fence);
void app_block_queue(void);

/* Opens the gate, and waits for the queue. */
void app_finish(void);

#endif
