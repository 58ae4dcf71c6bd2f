#include "vulkan/shim.h"

#include <pthread.h>
#include <stdio.h>

#include "support/testing.h"

enum { MAX_QUERIES = 1 << 14, MAX_OBJECTS = 2048 };

shim_state shim;
_Thread_local uint64_t shim_ticks;

void shim_reset(void)
{
    shim = (shim_state){.valid_bits = 64, .period_ns = 1};
}

/* ---- The physical device ------------------------------------------------------------------- */

static char gpu_handle;
#define GPU ((VkPhysicalDevice)&gpu_handle)

static VkResult list_devices(VkInstance instance, uint32_t *count, VkPhysicalDevice *devices)
{
    (void)instance;
    *count = shim.lists_a_gpu_last ? 2 : 1;
    for (uint32_t i = 0; devices && i < *count; i++)
        devices[i] = i == 0 ? app.physical : GPU;
    return VK_SUCCESS;
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
    vkGetPhysicalDeviceProperties(app.physical, properties);
    properties->limits.timestampPeriod = shim.period_ns;
    if (physical == GPU)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

static void get_families(VkPhysicalDevice physical, uint32_t *count,
                         VkQueueFamilyProperties *families)
{
    (void)physical;
    vkGetPhysicalDeviceQueueFamilyProperties(app.physical, count, families);
    for (uint32_t i = 0; families && i < *count; i++)
        families[i].timestampValidBits = shim.valid_bits;
}

/* ---- Timestamps and labels ----------------------------------------------------------------- */

static uint64_t scripted[MAX_QUERIES];

static void write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                            VkQueryPool pool, uint32_t query)
{
    shim.timestamps++;
    if (query > shim.highest_query)
        shim.highest_query = query;
    scripted[query] = shim_ticks;
    vkCmdWriteTimestamp(commands, stage, pool, query);
}

static void copy_results(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
                         VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride,
                         VkQueryResultFlags flags)
{
    vkCmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset, stride, flags);
    if (shim.real_timestamps)
        return;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_TRANSFER_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         0, 1, &barrier, 0, NULL, 0, NULL);
    uint64_t shift = shim.every_trial_wraps ? scripted[first] + 7 : 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t ticks = (scripted[first + i] - shift) & UINT64_MAX >> (64 - shim.valid_bits);
        vkCmdUpdateBuffer(commands, buffer, offset + i * stride, sizeof ticks, &ticks);
    }
}

static VkResult read_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                             size_t size, void *data, VkDeviceSize stride, VkQueryResultFlags flags)
{
    shim.blocking_reads++;
    return vkGetQueryPoolResults(device, pool, first, count, size, data, stride, flags);
}

static void fill_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                        VkDeviceSize size, uint32_t data)
{
    shim.fills++;
    shim_ticks += 50000000;
    vkCmdFillBuffer(commands, buffer, offset, size, data);
}

#define REAL(name) ((PFN_##name)vkGetInstanceProcAddr(app.instance, #name))

static void begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label)
{
    shim.labels_begun++;
    snprintf(shim.label, sizeof shim.label, "%s", label->pLabelName);
    REAL(vkCmdBeginDebugUtilsLabelEXT)(commands, label);
}

static void end_label(VkCommandBuffer commands)
{
    shim.labels_ended++;
    REAL(vkCmdEndDebugUtilsLabelEXT)(commands);
}

/* ---- Calls that can fail ------------------------------------------------------------------- */

static bool must_fail(void)
{
    return ++shim.fallible_calls == shim.failing_call;
}

#define OR_FAIL(call) (must_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : (call))

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    if (shim.is_lost)
        return VK_ERROR_DEVICE_LOST;
    shim.submits += count;
    if (count == 0 || !shim.next_batch_hangs)
        return OR_FAIL(vkQueueSubmit(queue, count, batches, fence));
    shim.next_batch_hangs = false;
    return app_submit_behind_gate(batches[0], fence);
}

static VkResult fence_status(VkDevice device, VkFence fence)
{
    return shim.is_lost ? VK_ERROR_DEVICE_LOST : vkGetFenceStatus(device, fence);
}

/* Vulkan lets a wait on a lost device report success. */
static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout_ns)
{
    shim.waits++;
    if (shim.deadlines_have_passed)
        timeout_ns = 0;
    return shim.is_lost ? VK_SUCCESS : vkWaitForFences(device, count, fences, all, timeout_ns);
}

static VkResult reset_fences(VkDevice device, uint32_t count, const VkFence *fences)
{
    return OR_FAIL(vkResetFences(device, count, fences));
}

static VkResult allocate_commands(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                  VkCommandBuffer *commands)
{
    return OR_FAIL(vkAllocateCommandBuffers(device, info, commands));
}

static VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    return OR_FAIL(vkBeginCommandBuffer(commands, info));
}

static VkResult end_commands(VkCommandBuffer commands)
{
    return OR_FAIL(vkEndCommandBuffer(commands));
}

static VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset)
{
    return OR_FAIL(vkBindBufferMemory(device, buffer, memory, offset));
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **mapped)
{
    return OR_FAIL(vkMapMemory(device, memory, offset, size, flags, mapped));
}

/* ---- Objects ------------------------------------------------------------------------------- */

static struct {
    uint64_t handle;
    void (*destroy)(uint64_t handle);
} objects[MAX_OBJECTS];
static size_t object_count;
static pthread_mutex_t objects_mutex = PTHREAD_MUTEX_INITIALIZER;

static void remember(uint64_t handle, void (*destroy)(uint64_t handle))
{
    pthread_mutex_lock(&objects_mutex);
    objects[object_count].handle = handle;
    objects[object_count++].destroy = destroy;
    pthread_mutex_unlock(&objects_mutex);
}

static void forget(uint64_t handle)
{
    pthread_mutex_lock(&objects_mutex);
    for (size_t i = 0; i < object_count; i++)
        if (objects[i].handle == handle)
            objects[i] = objects[--object_count];
    pthread_mutex_unlock(&objects_mutex);
}

size_t shim_sweep(void)
{
    size_t count = object_count;
    while (object_count > 0) {
        object_count--;
        objects[object_count].destroy(objects[object_count].handle);
    }
    return count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,performance-no-int-to-ptr): types and handles. */
#define TRACK(type, info_type, create, destroy)                                                    \
    static void sweep_##type(uint64_t handle)                                                      \
    {                                                                                              \
        destroy(app.device, (type)handle, NULL);                                                   \
    }                                                                                              \
    static VkResult create_##type(VkDevice device, const info_type *info,                          \
                                  const VkAllocationCallbacks *allocator, type *out)               \
    {                                                                                              \
        VkResult result = OR_FAIL(create(device, info, allocator, out));                           \
        if (result == VK_SUCCESS)                                                                  \
            remember((uint64_t)*out, sweep_##type);                                                \
        return result;                                                                             \
    }                                                                                              \
    static void destroy_##type(VkDevice device, type object,                                       \
                               const VkAllocationCallbacks *allocator)                             \
    {                                                                                              \
        forget((uint64_t)object);                                                                  \
        destroy(device, object, allocator);                                                        \
    }

TRACK(VkFence, VkFenceCreateInfo, vkCreateFence, vkDestroyFence)
TRACK(VkCommandPool, VkCommandPoolCreateInfo, vkCreateCommandPool, vkDestroyCommandPool)
TRACK(VkQueryPool, VkQueryPoolCreateInfo, vkCreateQueryPool, vkDestroyQueryPool)
TRACK(VkBuffer, VkBufferCreateInfo, vkCreateBuffer, vkDestroyBuffer)
TRACK(VkDeviceMemory, VkMemoryAllocateInfo, vkAllocateMemory, vkFreeMemory)
/* NOLINTEND(bugprone-macro-parentheses,performance-no-int-to-ptr) */

static VkResult create_counted_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkCommandPool *out)
{
    shim.command_pools++;
    return create_VkCommandPool(device, info, allocator, out);
}

/* ---- Lookup -------------------------------------------------------------------------------- */

static PFN_vkVoidFunction device_proc_addr(VkDevice device, const char *name);

static PFN_vkVoidFunction replacement_for(const char *name)
{
#define REPLACE(real, replacement)                                                                 \
    {                                                                                              \
#real, (PFN_vkVoidFunction)(replacement)                                                   \
    }
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } replacements[] = {
        REPLACE(vkGetDeviceProcAddr, device_proc_addr),
        REPLACE(vkEnumeratePhysicalDevices, list_devices),
        REPLACE(vkGetPhysicalDeviceProperties, get_properties),
        REPLACE(vkGetPhysicalDeviceQueueFamilyProperties, get_families),
        REPLACE(vkCmdWriteTimestamp, write_timestamp),
        REPLACE(vkCmdCopyQueryPoolResults, copy_results),
        REPLACE(vkGetQueryPoolResults, read_results),
        REPLACE(vkCmdFillBuffer, fill_buffer),
        REPLACE(vkCmdBeginDebugUtilsLabelEXT, begin_label),
        REPLACE(vkCmdEndDebugUtilsLabelEXT, end_label),
        REPLACE(vkQueueSubmit, submit),
        REPLACE(vkGetFenceStatus, fence_status),
        REPLACE(vkWaitForFences, wait_for_fences),
        REPLACE(vkResetFences, reset_fences),
        REPLACE(vkAllocateCommandBuffers, allocate_commands),
        REPLACE(vkBeginCommandBuffer, begin_commands),
        REPLACE(vkEndCommandBuffer, end_commands),
        REPLACE(vkBindBufferMemory, bind_memory),
        REPLACE(vkMapMemory, map_memory),
        REPLACE(vkCreateFence, create_VkFence),
        REPLACE(vkDestroyFence, destroy_VkFence),
        REPLACE(vkCreateCommandPool, create_counted_pool),
        REPLACE(vkDestroyCommandPool, destroy_VkCommandPool),
        REPLACE(vkCreateQueryPool, create_VkQueryPool),
        REPLACE(vkDestroyQueryPool, destroy_VkQueryPool),
        REPLACE(vkCreateBuffer, create_VkBuffer),
        REPLACE(vkDestroyBuffer, destroy_VkBuffer),
        REPLACE(vkAllocateMemory, create_VkDeviceMemory),
        REPLACE(vkFreeMemory, destroy_VkDeviceMemory),
    };
    for (size_t i = 0; i < COUNT_OF(replacements); i++)
        if (strcmp(name, replacements[i].name) == 0)
            return replacements[i].function;
    return NULL;
}

static PFN_vkVoidFunction device_proc_addr(VkDevice device, const char *name)
{
    PFN_vkVoidFunction replacement = replacement_for(name);
    return replacement ? replacement : vkGetDeviceProcAddr(device, name);
}

PFN_vkVoidFunction shim_proc_addr(VkInstance instance, const char *name)
{
    if (shim.lacks_labels && strstr(name, "DebugUtils"))
        return NULL;
    PFN_vkVoidFunction replacement = replacement_for(name);
    return replacement ? replacement : vkGetInstanceProcAddr(instance, name);
}
