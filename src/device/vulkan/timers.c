#include "device/vulkan/timers.h"

#include <stdlib.h>

#include "device/vulkan/commands.h"
#include "device/vulkan/memory.h"
#include "device/vulkan/result.h"
#include "support/error.h"

/* As vkCmdCopyQueryPoolResults writes it. */
typedef struct {
    uint64_t ticks, available;
} timestamp;

typedef struct {
    timestamp start, stop;
} timestamp_pair;

struct device_timer {
    VkCommandBuffer commands; /* that holds it, until settled */
    const submission *alone;  /* the submission, if it times the whole of one */
    bool ran;
    bool released;
    device_timer *next;
};

struct timer_pool {
    VkQueryPool queries;
    /* The device copies timestamps here, because vkGetQueryPoolResults may wait for the whole
     * queue, even when asked not to. */
    vulkan_buffer readback;
    timestamp_pair *mapped;
    uint64_t valid_mask;
    device_timer *idle, *unsettled;
    size_t used;
    device_timer all[DEVICE_MAX_TIMERS];
};

kpick_status vulkan_timers_create(vulkan_device *device, uint32_t valid_bits)
{
    timer_pool *pool = device->timers = calloc(1, sizeof *pool);
    if (!pool)
        return error_no_memory("making a device's timers");
    pool->valid_mask = valid_bits < 64 ? (UINT64_C(1) << valid_bits) - 1 : UINT64_MAX;

    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = 2 * DEVICE_MAX_TIMERS};
    VkQueryPool queries;
    VkResult result = device->vk.vkCreateQueryPool(device->handle, &info, NULL, &queries);
    if (result == VK_SUCCESS) {
        pool->queries = queries;
        result = vulkan_buffer_create(device, DEVICE_MAX_TIMERS * sizeof(timestamp_pair),
                                      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                      &pool->readback);
    }
    void *mapped = NULL;
    if (result == VK_SUCCESS)
        result = device->vk.vkMapMemory(device->handle, pool->readback.memory, 0, VK_WHOLE_SIZE, 0,
                                        &mapped);
    pool->mapped = mapped;
    return vulkan_status(&device->base, result, "making a device's timers");
}

void vulkan_timers_destroy(vulkan_device *device)
{
    if (!device->timers)
        return;
    device->vk.vkDestroyQueryPool(device->handle, device->timers->queries, NULL);
    vulkan_buffer_destroy(device, &device->timers->readback);
}

static void push(device_timer **list, device_timer *timer)
{
    timer->next = *list;
    *list = timer;
}

void vulkan_timers_settle(vulkan_device *device, VkCommandBuffer commands, bool ran)
{
    timer_pool *pool = device->timers;
    if (!pool)
        return;
    for (device_timer **link = &pool->unsettled; *link;) {
        device_timer *timer = *link;
        if (timer->commands != commands) {
            link = &timer->next;
            continue;
        }
        *link = timer->next;
        *timer = (device_timer){.ran = ran, .released = timer->released};
        if (timer->released)
            push(&pool->idle, timer);
    }
}

bool vulkan_timers_unsettled(const vulkan_device *device, VkCommandBuffer commands)
{
    const device_timer *timer = device->timers ? device->timers->unsettled : NULL;
    while (timer && commands && timer->commands != commands)
        timer = timer->next;
    return timer != NULL;
}

device_timer *vulkan_timer_take(vulkan_device *device)
{
    timer_pool *pool = device->timers;
    device_timer *timer = pool->idle;
    if (timer)
        pool->idle = timer->next;
    else if (pool->used < DEVICE_MAX_TIMERS)
        timer = &pool->all[pool->used++];
    if (timer)
        *timer = (device_timer){0};
    return timer;
}

void vulkan_timer_release(kpick_device *base, device_timer *timer)
{
    vulkan_device *device = as_vulkan(base);
    pthread_mutex_lock(&device->mutex);
    timer->released = true;
    if (!timer->commands)
        push(&device->timers->idle, timer);
    pthread_mutex_unlock(&device->mutex);
}

static uint32_t index_of(const timer_pool *pool, const device_timer *timer)
{
    return (uint32_t)(timer - pool->all);
}

kpick_status vulkan_timer_start(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    vulkan_device *device = as_vulkan(base);
    timer_pool *pool = device->timers;
    uint32_t index = index_of(pool, timer);
    submission *own = pass->own;
    if (own)
        own->timed = true;

    pthread_mutex_lock(&device->mutex);
    /* So that a buffer said to have run, but which did not, gives no stale reading. */
    pool->mapped[index] = (timestamp_pair){0};
    timer->commands = pass->stream;
    timer->alone = own;
    push(&pool->unsettled, timer);
    pthread_mutex_unlock(&device->mutex);

    device->vk.vkCmdResetQueryPool(pass->stream, pool->queries, 2 * index, 2);
    /* A stamp at the top of the pipe could be taken while earlier work is still running. */
    vulkan_full_barrier(device, pass->stream);
    device->vk.vkCmdWriteTimestamp(pass->stream, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                   pool->queries, 2 * index);
    return KPICK_OK;
}

kpick_status vulkan_timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    vulkan_device *device = as_vulkan(base);
    timer_pool *pool = device->timers;
    uint32_t index = index_of(pool, timer);
    device->vk.vkCmdWriteTimestamp(pass->stream, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                   pool->queries, 2 * index + 1);
    /* Or the application's next commands could run beside the impl's, and slow them. */
    vulkan_full_barrier(device, pass->stream);
    device->vk.vkCmdCopyQueryPoolResults(
        pass->stream, pool->queries, 2 * index, 2, pool->readback.buffer,
        index * sizeof(timestamp_pair), sizeof(timestamp),
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    vulkan_readback_barrier(device, pass->stream);
    return KPICK_OK;
}

timer_state vulkan_timer_read(const vulkan_device *device, const device_timer *timer,
                              double *elapsed_ns)
{
    const timer_pool *pool = device->timers;
    const timestamp_pair *pair = &pool->mapped[index_of(pool, timer)];
    if (!timer->ran || !pair->start.available || !pair->stop.available)
        return TIMER_DISCARDED;
    uint64_t ticks = (pair->stop.ticks - pair->start.ticks) & pool->valid_mask;
    *elapsed_ns = (double)ticks * device->base.info.event_resolution_ns;
    return TIMER_DONE;
}

bool vulkan_timer_is_out(const device_timer *timer, const submission **alone)
{
    *alone = timer->alone;
    return timer->commands != NULL;
}
