/* A plugin whose space is one shader's specialisation constants. A point is a pipeline.
 *
 *     kpick tune --plugin libvulkan_blur.so --arch vulkan --shape 1024,1024 */
#include <errno.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include <kpick/suite.h>
#include <kpick/vulkan.h>

#include "blur.h"
#include "blur.spv.h" /* from glslangValidator --vn blur_spirv blur.comp */

typedef struct {
    uint32_t most_threads; /* first, for blur_allows */
    VkPhysicalDevice physical;
    VkDevice device;
    VkShaderModule shader;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
} program;

typedef struct {
    VkPipeline pipeline;
    const int64_t *point;
} variant;

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    float *pixels;
} image;

/* ---- A point ------------------------------------------------------------------------------- */

static int prepare(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    const program *blur = user;
    uint32_t constants[BLUR_PARAMETERS];
    VkSpecializationMapEntry entries[BLUR_PARAMETERS];
    for (uint32_t i = 0; i < BLUR_PARAMETERS; i++) {
        constants[i] = (uint32_t)point[i];
        entries[i] = (VkSpecializationMapEntry){i, i * 4, 4};
    }
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = blur->shader,
                  .pName = "main",
                  .pSpecializationInfo = &(VkSpecializationInfo){BLUR_PARAMETERS, entries,
                                                                 sizeof constants, constants}},
        .layout = blur->layout};
    variant *made = malloc(sizeof *made);
    if (!made)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");
    VkResult result =
        vkCreateComputePipelines(blur->device, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline);
    made->point = point;
    if (result == VK_SUCCESS)
        *state = made;
    else
        free(made);
    return result;
}

static int prepare_plain(const int64_t *shape, void *user, void **state)
{
    return prepare(blur_plain_point, shape, user, state);
}

static void release(void *state, void *user)
{
    vkDestroyPipeline(((program *)user)->device, ((variant *)state)->pipeline, NULL);
    free(state);
}

static int run(void *args, const kpick_launch *launch)
{
    const program *blur = launch->user;
    const variant *built = launch->state;
    const uint32_t size[] = {(uint32_t)launch->shape[0], (uint32_t)launch->shape[1]};
    vkCmdBindPipeline(launch->stream, VK_PIPELINE_BIND_POINT_COMPUTE, built->pipeline);
    vkCmdBindDescriptorSets(launch->stream, VK_PIPELINE_BIND_POINT_COMPUTE, blur->layout, 0, 1,
                            &((image *)args)->set, 0, NULL);
    vkCmdPushConstants(launch->stream, blur->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof size,
                       size);
    vkCmdDispatch(launch->stream, blur_groups(built->point, launch->shape, 0),
                  blur_groups(built->point, launch->shape, 1), 1);
    return 0;
}

/* ---- Arguments ----------------------------------------------------------------------------- */

/* One that the host can address, and on the device if there is such. */
static uint32_t choose_memory(const program *blur, uint32_t allowed)
{
    const VkFlags shared =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(blur->physical, &memory);
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
        VkFlags flags = memory.memoryTypes[i].propertyFlags;
        if (allowed >> i & 1 && (flags & shared) == shared &&
            (chosen == UINT32_MAX || flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
            chosen = i;
    }
    return chosen;
}

static VkResult make_buffer(const program *blur, size_t bytes, image *made)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkResult result = vkCreateBuffer(blur->device, &info, NULL, &made->buffer);
    if (result != VK_SUCCESS)
        return result;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(blur->device, made->buffer, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex = choose_memory(blur, needs.memoryTypeBits)};
    result = vkAllocateMemory(blur->device, &memory, NULL, &made->memory);
    result = result ? result : vkBindBufferMemory(blur->device, made->buffer, made->memory, 0);
    return result ? result
                  : vkMapMemory(blur->device, made->memory, 0, bytes, 0, (void **)&made->pixels);
}

static VkResult make_set(const program *blur, image *made)
{
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    VkResult result = vkCreateDescriptorPool(blur->device, &pool, NULL, &made->pool);
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = made->pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &blur->set_layout};
    result = result ? result : vkAllocateDescriptorSets(blur->device, &set, &made->set);
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = made->set,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo =
                                      &(VkDescriptorBufferInfo){made->buffer, 0, VK_WHOLE_SIZE}};
    if (result == VK_SUCCESS)
        vkUpdateDescriptorSets(blur->device, 1, &write, 0, NULL);
    return result;
}

static void free_args(void *args, void *user)
{
    const program *blur = user;
    image *made = args;
    vkDestroyDescriptorPool(blur->device, made->pool, NULL);
    vkDestroyBuffer(blur->device, made->buffer, NULL);
    vkFreeMemory(blur->device, made->memory, NULL);
    free(made);
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    if (!blur_takes(shape))
        return kpick_fail(KPICK_FAULT_ARGUMENTS, EINVAL, "sizes go from 1 to 4096");
    image *made = calloc(1, sizeof *made);
    if (!made)
        return kpick_fail(KPICK_FAULT_TRANSIENT, ENOMEM, "out of memory");
    VkResult result = make_buffer(user, blur_bytes(shape), made);
    result = result ? result : make_set(user, made);
    if (result != VK_SUCCESS) {
        free_args(made, user);
        return kpick_fail(KPICK_FAULT_TRANSIENT, result, "Vulkan has no room for the image");
    }
    for (size_t i = 0; i < blur_inputs(shape); i++)
        made->pixels[i] = (float)(i * i % 251);
    *args = made;
    return 0;
}

static bool describe_output(size_t index, void *args, const int64_t *shape, kpick_output *out,
                            void *user)
{
    (void)user;
    *out = (kpick_output){((image *)args)->pixels + blur_inputs(shape), (size_t)shape[0],
                          .rows = (size_t)shape[1]};
    return index == 0;
}

/* ---- The plugin ---------------------------------------------------------------------------- */

static void destroy(void *user)
{
    const program *blur = user;
    vkDestroyPipelineLayout(blur->device, blur->layout, NULL);
    vkDestroyDescriptorSetLayout(blur->device, blur->set_layout, NULL);
    vkDestroyShaderModule(blur->device, blur->shader, NULL);
}

static kpick_status load(kpick_device *gpu, program *blur)
{
    kpick_vulkan_handles handles = {.struct_size = sizeof handles};
    if (kpick_vulkan_handles_of(gpu, &handles) != KPICK_OK)
        return kpick_set_error(KPICK_ERROR_ABSENT, "this blur is for Vulkan only");
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(handles.physical_device, &properties);
    *blur = (program){properties.limits.maxComputeWorkGroupInvocations, handles.physical_device,
                      .device = handles.device};
    VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof blur_spirv,
                                       .pCode = blur_spirv};
    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &blur->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 8}};
    if (vkCreateShaderModule(blur->device, &shader, NULL, &blur->shader) == VK_SUCCESS &&
        vkCreateDescriptorSetLayout(blur->device, &set, NULL, &blur->set_layout) == VK_SUCCESS &&
        vkCreatePipelineLayout(blur->device, &layout, NULL, &blur->layout) == VK_SUCCESS)
        return KPICK_OK;
    destroy(blur);
    return kpick_set_error(KPICK_ERROR_DRIVER, "Vulkan refused the blur's shader");
}

kpick_status kpick_plugin_init(kpick_context *context, kpick_device *device, kpick_suite *suite)
{
    static program blur;
    kpick_op *op = NULL;
    kpick_op_desc desc = {sizeof desc, "blur", .rank = 2, .device = device,
                          .shape_names = "width,height"};
    kpick_status status = load(device, &blur);
    status = status ? status : kpick_op_create(context, &desc, &op);

    kpick_space_desc tiled = {
        sizeof tiled, "tiled", "1", blur_parameters, BLUR_PARAMETERS, blur_allows, prepare, release,
        run,          &blur,   40,  destroy};
    kpick_impl_desc plain = {
        sizeof plain,      "plain", .run = run, .user = &blur, .prepare = prepare_plain,
        .release = release};
    kpick_check check = {sizeof check, .reference = "plain", .output = describe_output};
    kpick_suite_op listed = {sizeof listed, op, make_args, free_args, .user = &blur};
    kpick_case usual = {sizeof usual, op, .shape = (const int64_t[]){500, 300}};
    status = status ? status : kpick_op_add_space(op, &tiled);
    status = status ? status : kpick_op_add(op, &plain);
    status = status ? status : kpick_op_set_check(op, &check);
    status = status ? status : kpick_suite_add_op(suite, &listed);
    return status ? status : kpick_suite_add_case(suite, &usual);
}
