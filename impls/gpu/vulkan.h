/* What Vulkan's kernels and buffers share. */
#ifndef KPICK_IMPLS_GPU_VULKAN_H
#define KPICK_IMPLS_GPU_VULKAN_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <kpick/vulkan.h>

#include "gpu/arch.h"

/* clang-format off */
#define GPU_VULKAN_FUNCTIONS(X)                                                                    \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceMemoryProperties)                            \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineLayout) X(DestroyPipelineLayout)  \
    X(CreateComputePipelines) X(DestroyPipeline)                                                   \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory)            \
    X(AllocateMemory) X(FreeMemory) X(MapMemory)                                                   \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers)                           \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(QueueSubmit)                                       \
    X(CmdBindPipeline) X(CmdPushConstants) X(CmdDispatch) X(CmdCopyBuffer) X(CmdPipelineBarrier)
/* clang-format on */

typedef struct {
    kpick_vulkan_handles handles;
#define DECLARE(name) PFN_vk##name name;
    GPU_VULKAN_FUNCTIONS(DECLARE)
#undef DECLARE
    PFN_vkGetBufferDeviceAddress GetBufferDeviceAddress;
} gpu_vulkan_driver;

/* Refuses a device without buffer device addresses. */
kpick_status gpu_vulkan_find_driver(kpick_device *device, gpu_vulkan_driver *driver);

kpick_status gpu_vulkan_check(VkResult result, const char *task);

typedef struct {
    gpu_kernel base;
    gpu_vulkan_driver vk;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} gpu_vulkan_kernel;

kpick_status gpu_vulkan_load(gpu_kernel *base, const gpu_image *images);
void gpu_vulkan_unload(gpu_kernel *base);
int gpu_vulkan_launch(const gpu_kernel *base, void *stream, const uint32_t groups[3],
                      const void *parameters, size_t size);

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
} gpu_vulkan_storage;

typedef struct {
    gpu_buffer base;
    gpu_vulkan_driver vk;
    gpu_vulkan_storage storage;
} gpu_vulkan_buffer;

kpick_status gpu_vulkan_allocate(gpu_buffer *base);
void gpu_vulkan_release(gpu_buffer *base);
kpick_status gpu_vulkan_copy(const gpu_buffer *base, const void *from, void *to, size_t bytes);
kpick_status gpu_vulkan_barrier(kpick_device *device, void *stream);

#endif
