/* A device's life, and its table. */
#include "device/vulkan/arch.h"

#include <stdlib.h>
#include <string.h>

#include "device/vulkan/commands.h"
#include "device/vulkan/deferred.h"
#include "device/vulkan/memory.h"
#include "device/vulkan/physical.h"
#include "device/vulkan/queue.h"
#include "device/vulkan/result.h"
#include "device/vulkan/timers.h"
#include "support/error.h"

/* How long destroying a device gives its work to finish. */
#define GRACE_NS UINT64_C(2000000000)

static kpick_status check(kpick_device *base, void *stream)
{
    (void)stream;
    vulkan_device *device = as_vulkan(base);
    pthread_mutex_lock(&device->mutex);
    VkResult result = vulkan_retire(device);
    pthread_mutex_unlock(&device->mutex);
    if (result != VK_ERROR_DEVICE_LOST)
        result = device->vk.vkGetFenceStatus(device->handle, device->probe);
    return result == VK_ERROR_DEVICE_LOST ? vulkan_status(base, result, "running an impl")
                                          : KPICK_OK;
}

static device_timer *timer_acquire(kpick_device *base)
{
    vulkan_device *device = as_vulkan(base);
    pthread_mutex_lock(&device->mutex);
    device_timer *timer = vulkan_timer_take(device);
    if (!timer) {
        vulkan_retire(device); /* the next use of the queue meets any failure again */
        timer = vulkan_timer_take(device);
    }
    pthread_mutex_unlock(&device->mutex);
    return timer;
}

static kpick_status timer_poll(kpick_device *base, device_timer *timer, timer_state *state,
                               double *elapsed_ns)
{
    vulkan_device *device = as_vulkan(base);
    const submission *alone;
    pthread_mutex_lock(&device->mutex);
    VkResult result = vulkan_timer_is_out(timer, &alone) ? vulkan_retire(device) : VK_SUCCESS;
    if (!vulkan_timer_is_out(timer, &alone))
        *state = vulkan_timer_read(device, timer, elapsed_ns);
    else
        *state = alone && vulkan_has_begun(device, alone) ? TIMER_RUNNING : TIMER_QUEUED;
    pthread_mutex_unlock(&device->mutex);
    return vulkan_status(base, result, "polling a trial");
}

static bool is_instance_function(const char *name)
{
    static const char *const marks[] = {"PhysicalDevice", "Instance",   "vkEnumerate",
                                        "vkCreateDevice", "DebugUtils", "ProcAddr"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

/* The instance would also give functions of extensions that the device lacks, which crash. */
static kpick_function function(kpick_device *base, const char *name)
{
    vulkan_device *device = as_vulkan(base);
    return is_instance_function(name)
               ? device->instance.vkGetInstanceProcAddr(device->instance.handle, name)
               : device->instance.vkGetDeviceProcAddr(device->handle, name);
}

static void destroy(kpick_device *base)
{
    vulkan_device *device = as_vulkan(base);
    uint64_t deadline_ns = device_deadline(GRACE_NS);
    /* Destroying a VkDevice waits for all its work, whoever submitted it. */
    kpick_status status = device->owns_handles ? vulkan_wait(base, NULL, deadline_ns)
                                               : vulkan_drain(device, deadline_ns);
    bool is_lost = status == KPICK_ERROR_DEVICE_LOST || (status == KPICK_OK && base->loss);
    bool queue_is_quiet = is_lost || status == KPICK_OK;
    bool timers_are_quiet = is_lost || (queue_is_quiet && !vulkan_timers_unsettled(device, NULL));

    device->vk.vkDestroyFence(device->handle, device->probe, NULL);
    if (queue_is_quiet)
        vulkan_submissions_destroy(device);
    if (timers_are_quiet) {
        vulkan_timers_destroy(device);
        vulkan_buffer_destroy(device, &device->flush_buffer);
    }
    if (timers_are_quiet && device->owns_handles) {
        device->vk.vkDestroyDevice(device->handle, NULL);
        device->instance.vkDestroyInstance(device->instance.handle, NULL);
    }
    vulkan_forget_reused(device);
    pthread_mutex_destroy(&device->mutex);
    pthread_mutex_destroy(&device->queue_mutex);
    free(device->timers);
    free(device);
}

static const device_table table = {
    .kind = vulkan_stream_kind,
    .open_pass = vulkan_open_pass,
    .close_pass = vulkan_close_pass,
    .separate_runs = vulkan_separate_runs,
    .timer_acquire = timer_acquire,
    .timer_start = vulkan_timer_start,
    .timer_stop = vulkan_timer_stop,
    .timer_poll = timer_poll,
    .timer_release = vulkan_timer_release,
    .wait = vulkan_wait,
    .check = check,
    .flush_l2 = vulkan_flush_l2,
    .range_push = vulkan_range_push,
    .range_pop = vulkan_range_pop,
    .function = function,
    .destroy = destroy,
};

static void lock_mutex(void *mutex)
{
    pthread_mutex_lock(mutex);
}

static void unlock_mutex(void *mutex)
{
    pthread_mutex_unlock(mutex);
}

static kpick_status find_index(const vulkan_device *device, uint32_t *index)
{
    vulkan_physical_list list;
    VkResult result = vulkan_list_physical(&device->instance, &list);
    if (result != VK_SUCCESS)
        return vulkan_status(NULL, result, "listing devices");
    for (*index = 0; *index < list.count; ++*index)
        if (list.devices[*index] == device->handles.physical_device)
            return KPICK_OK;
    return error_set(KPICK_ERROR_INVALID, "physical_device is not one of the instance's devices "
                                          "that have Vulkan 1.1 and a compute queue");
}

/* Fills in the base, and gives the valid bits of the family's timestamps, or 0 if it has none. */
static kpick_status describe(vulkan_device *device, uint32_t *valid_bits)
{
    const vulkan_instance *instance = &device->instance;
    VkPhysicalDevice physical = device->handles.physical_device;
    if (!instance->vkGetDeviceProcAddr || !instance->vkGetPhysicalDeviceProperties2)
        return error_set(KPICK_ERROR_INVALID, "the instance lacks the functions of Vulkan 1.1");

    char identity[KPICK_MAX_NAME + 1];
    kpick_device_info info = {.arch = KPICK_ARCH_VULKAN, .identity = identity};
    kpick_status status = find_index(device, &info.index);
    if (status == KPICK_OK)
        status = vulkan_identify(instance, physical, identity);
    if (status != KPICK_OK)
        return status;

    vulkan_family_list list;
    vulkan_list_families(instance, physical, &list);
    uint32_t family = device->handles.queue_family;
    if (family >= list.count || !(list.families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        return error_set(KPICK_ERROR_INVALID, "queue_family %u is not a compute family", family);

    VkPhysicalDeviceProperties properties;
    instance->vkGetPhysicalDeviceProperties(physical, &properties);
    double period_ns = (double)properties.limits.timestampPeriod;
    *valid_bits = period_ns > 0 ? list.families[family].timestampValidBits : 0;
    info.name = properties.deviceName;
    info.event_resolution_ns = *valid_bits ? period_ns : 0;
    info.is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device_init(&device->base, &table, &info, NULL);
    return KPICK_OK;
}

static kpick_status create_objects(vulkan_device *device, uint32_t valid_bits)
{
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence probe;
    VkResult result = device->vk.vkCreateFence(device->handle, &info, NULL, &probe);
    if (result != VK_SUCCESS)
        return vulkan_status(&device->base, result, "making a fence");
    device->probe = probe;
    return valid_bits ? vulkan_timers_create(device, valid_bits) : KPICK_OK;
}

kpick_status vulkan_device_create(const kpick_vulkan_handles *handles, bool owns_handles,
                                  kpick_device **out)
{
    vulkan_device *device = calloc(1, sizeof *device);
    if (!device)
        return error_no_memory("opening a device");
    device->handles = *handles;
    device->handle = handles->device;
    vulkan_load_instance((PFN_vkGetInstanceProcAddr)handles->get_instance_proc_addr,
                         handles->instance, &device->instance);
    uint32_t valid_bits = 0;
    kpick_status status = describe(device, &valid_bits);
    if (status != KPICK_OK) {
        free(device);
        return status;
    }

    vulkan_load_device(&device->instance, device->handle, &device->vk);
    pthread_mutex_init(&device->mutex, NULL);
    pthread_mutex_init(&device->queue_mutex, NULL);
    if (!handles->lock_queue) {
        device->handles.lock_queue = lock_mutex;
        device->handles.unlock_queue = unlock_mutex;
        device->handles.user = &device->queue_mutex;
    }
    status = create_objects(device, valid_bits);
    if (status != KPICK_OK) {
        destroy(&device->base);
        return status;
    }
    device->owns_handles = owns_handles;
    *out = &device->base;
    return KPICK_OK;
}
