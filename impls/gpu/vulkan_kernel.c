/* A kernel as a compute pipeline whose only inputs are push constants. */
#include "gpu/vulkan.h"

enum { PUSH_CONSTANT_BYTES = 128 }; /* what every device has */

static VkResult create_pipeline(gpu_vulkan_kernel *kernel, const gpu_image *image)
{
    const gpu_vulkan_driver *vk = &kernel->vk;
    VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = image->size,
        .pCode = image->bytes,
    };
    VkShaderModule module;
    VkResult result = vk->CreateShaderModule(vk->handles.device, &code, NULL, &module);
    if (result != VK_SUCCESS)
        return result;

    uint32_t constants[] = {kernel->base.source->threads, kernel->base.source->variant};
    VkSpecializationMapEntry entries[] = {{0, 0, sizeof *constants},
                                          {1, sizeof *constants, sizeof *constants}};
    VkSpecializationInfo specialization = {2, entries, sizeof constants, constants};
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = &specialization},
        .layout = kernel->layout,
    };
    result = vk->CreateComputePipelines(vk->handles.device, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                        &kernel->pipeline);
    vk->DestroyShaderModule(vk->handles.device, module, NULL);
    return result;
}

kpick_status gpu_vulkan_load(gpu_kernel *base, const gpu_image *images)
{
    gpu_vulkan_kernel *kernel = (gpu_vulkan_kernel *)base;
    gpu_vulkan_driver *vk = &kernel->vk;
    kpick_status status = gpu_vulkan_find_driver(base->device, vk);
    if (status != KPICK_OK)
        return status;

    VkPhysicalDeviceProperties properties;
    vk->GetPhysicalDeviceProperties(vk->handles.physical_device, &properties);
    uint32_t threads = base->source->threads;
    if (threads > properties.limits.maxComputeWorkGroupInvocations ||
        threads > properties.limits.maxComputeWorkGroupSize[0])
        return gpu_error(KPICK_ERROR_LIMIT, "%s has no workgroups of %u threads",
                         properties.deviceName, threads);

    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_BYTES};
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &range,
    };
    VkResult result = vk->CreatePipelineLayout(vk->handles.device, &layout, NULL, &kernel->layout);
    if (result == VK_SUCCESS) {
        result = create_pipeline(kernel, images);
        if (result != VK_SUCCESS)
            vk->DestroyPipelineLayout(vk->handles.device, kernel->layout, NULL);
    }
    return gpu_vulkan_check(result, "loading a kernel");
}

void gpu_vulkan_unload(gpu_kernel *base)
{
    const gpu_vulkan_kernel *kernel = (const gpu_vulkan_kernel *)base;
    const gpu_vulkan_driver *vk = &kernel->vk;
    /* With no queue, all work is in the application's command buffers, and its to wait for. */
    if (vk->handles.queue && !gpu_drained(base->device))
        return;
    vk->DestroyPipeline(vk->handles.device, kernel->pipeline, NULL);
    vk->DestroyPipelineLayout(vk->handles.device, kernel->layout, NULL);
}

int gpu_vulkan_launch(const gpu_kernel *base, void *stream, const uint32_t groups[3],
                      const void *parameters, size_t size)
{
    const gpu_vulkan_kernel *kernel = (const gpu_vulkan_kernel *)base;
    kernel->vk.CmdBindPipeline(stream, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    kernel->vk.CmdPushConstants(stream, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                (uint32_t)size, parameters);
    kernel->vk.CmdDispatch(stream, groups[0], groups[1], groups[2]);
    return VK_SUCCESS;
}
