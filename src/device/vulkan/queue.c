#include "device/vulkan/queue.h"

#include "device/vulkan/commands.h"
#include "device/vulkan/result.h"
#include "device/vulkan/timers.h"
#include "support/error.h"
#include "support/monotonic.h"

/* ---- The pool, under the device's mutex ---------------------------------------------------- */

static void let_go(submission_pool *pool, submission *own)
{
    if (--own->holds > 0)
        return;
    own->next = pool->idle;
    pool->idle = own;
}

VkResult vulkan_retire(vulkan_device *device)
{
    submission_pool *pool = &device->submissions;
    /* A fence covers all that was submitted before it, so they finish in order. */
    while (pool->oldest) {
        submission *own = pool->oldest;
        VkResult result = device->vk.vkGetFenceStatus(device->handle, own->last);
        if (result != VK_SUCCESS)
            return result == VK_NOT_READY ? VK_SUCCESS : result;
        pool->oldest = own->next;
        if (!pool->oldest)
            pool->newest = NULL;
        vulkan_timers_settle(device, own->commands, true);
        let_go(pool, own);
    }
    return VK_SUCCESS;
}

bool vulkan_has_begun(vulkan_device *device, const submission *own)
{
    return own == device->submissions.oldest &&
           device->vk.vkGetFenceStatus(device->handle, own->reached) == VK_SUCCESS;
}

bool vulkan_is_own_buffer(const vulkan_device *device, VkCommandBuffer commands)
{
    for (size_t i = 0; i < device->submissions.used; i++)
        if (device->submissions.all[i].commands == commands)
            return true;
    return false;
}

static VkResult create_fence(vulkan_device *device, VkFence *out)
{
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    VkResult result = device->vk.vkCreateFence(device->handle, &info, NULL, &fence);
    *out = result == VK_SUCCESS ? fence : VK_NULL_HANDLE;
    return result;
}

static void destroy_submission(vulkan_device *device, submission *own)
{
    device->vk.vkDestroyFence(device->handle, own->reached, NULL);
    device->vk.vkDestroyFence(device->handle, own->finished, NULL);
    device->vk.vkDestroyCommandPool(device->handle, own->pool, NULL);
}

static VkResult grow(vulkan_device *device)
{
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                         .queueFamilyIndex = device->handles.queue_family};
    submission made = {0};
    VkResult result = device->vk.vkCreateCommandPool(device->handle, &pool_info, NULL, &made.pool);
    if (result != VK_SUCCESS)
        return result;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = made.pool,
                                        .commandBufferCount = 1};
    result = device->vk.vkAllocateCommandBuffers(device->handle, &info, &made.commands);
    if (result == VK_SUCCESS)
        result = create_fence(device, &made.reached);
    if (result == VK_SUCCESS)
        result = create_fence(device, &made.finished);
    if (result != VK_SUCCESS) {
        destroy_submission(device, &made);
        return result;
    }
    submission_pool *pool = &device->submissions;
    pool->idle = &pool->all[pool->used++];
    *pool->idle = made;
    return VK_SUCCESS;
}

/* *out is NULL if all are in use. */
static VkResult take_idle(vulkan_device *device, submission **out)
{
    submission_pool *pool = &device->submissions;
    VkResult result = pool->idle ? VK_SUCCESS : vulkan_retire(device);
    if (result == VK_SUCCESS && !pool->idle && pool->used < VULKAN_MAX_SUBMISSIONS)
        result = grow(device);
    *out = result == VK_SUCCESS ? pool->idle : NULL;
    if (*out) {
        pool->idle = (*out)->next;
        (*out)->holds = 1;
    }
    return result;
}

/* ---- Waiting ------------------------------------------------------------------------------- */

static submission *hold(vulkan_device *device, submission *const *place)
{
    pthread_mutex_lock(&device->mutex);
    submission *own = *place;
    if (own)
        own->holds++;
    pthread_mutex_unlock(&device->mutex);
    return own;
}

static void release(vulkan_device *device, submission *own)
{
    pthread_mutex_lock(&device->mutex);
    let_go(&device->submissions, own);
    pthread_mutex_unlock(&device->mutex);
}

/* The caller's hold, which this gives up, keeps the fence from being reset meanwhile. */
static VkResult await(vulkan_device *device, submission *own, uint64_t deadline_ns)
{
    uint64_t now_ns = monotonic_ns();
    VkResult result = device->vk.vkWaitForFences(device->handle, 1, &own->last, VK_TRUE,
                                                 deadline_ns > now_ns ? deadline_ns - now_ns : 0);
    pthread_mutex_lock(&device->mutex);
    /* On a lost device a wait may succeed; asking again gives the driver a chance to tell. */
    if (result == VK_SUCCESS)
        result = vulkan_retire(device);
    let_go(&device->submissions, own);
    pthread_mutex_unlock(&device->mutex);
    return result;
}

static kpick_status wait_status(vulkan_device *device, VkResult result)
{
    if (result == VK_TIMEOUT)
        return error_set(KPICK_ERROR_TIMEOUT, "work on the queue of %s did not finish in time",
                         device->base.name);
    return vulkan_status(&device->base, result, "waiting for the queue");
}

static VkResult await_room(vulkan_device *device, uint64_t deadline_ns)
{
    if (monotonic_ns() >= deadline_ns)
        return VK_TIMEOUT;
    submission *oldest = hold(device, &device->submissions.oldest);
    if (oldest)
        return await(device, oldest, deadline_ns);
    /* Other threads are still recording into every one. */
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return VK_SUCCESS;
}

kpick_status vulkan_drain(vulkan_device *device, uint64_t deadline_ns)
{
    submission *newest = hold(device, &device->submissions.newest);
    return newest ? wait_status(device, await(device, newest, deadline_ns)) : KPICK_OK;
}

/* ---- Submitting ---------------------------------------------------------------------------- */

static VkResult reset_fences(vulkan_device *device, submission *own)
{
    VkFence fences[] = {own->finished, own->reached};
    VkResult result = device->vk.vkResetFences(device->handle, own->timed ? 2 : 1, fences);
    if (result == VK_SUCCESS) {
        own->timed = false;
        own->last = VK_NULL_HANDLE;
    }
    return result;
}

/* NULL on failure, with its status. */
static submission *take(vulkan_device *device, uint64_t deadline_ns, kpick_status *status)
{
    if (!device->handles.queue) {
        *status = error_set(KPICK_ERROR_INVALID,
                            "%s was adopted with no queue: pass your own command buffer as the "
                            "stream, as in kpick_call_on",
                            device->base.name);
        return NULL;
    }
    submission *own = NULL;
    VkResult result = VK_SUCCESS;
    while (result == VK_SUCCESS && !own) {
        pthread_mutex_lock(&device->mutex);
        result = take_idle(device, &own);
        pthread_mutex_unlock(&device->mutex);
        if (result == VK_SUCCESS)
            result = own ? reset_fences(device, own) : await_room(device, deadline_ns);
    }
    if (result == VK_SUCCESS)
        return own;
    if (own)
        release(device, own);
    if (result == VK_TIMEOUT)
        *status = error_set(KPICK_ERROR_TIMEOUT,
                            "all %d of kpick's command buffers on %s are in use, and none "
                            "finished in time",
                            VULKAN_MAX_SUBMISSIONS, device->base.name);
    else
        *status = vulkan_status(&device->base, result, "getting a command buffer");
    return NULL;
}

static VkResult submit_fence(vulkan_device *device, submission *own, const VkSubmitInfo *batch,
                             VkFence fence)
{
    VkResult result = device->vk.vkQueueSubmit(device->handles.queue, batch ? 1 : 0, batch, fence);
    if (result == VK_SUCCESS)
        own->last = fence;
    return result;
}

/* With no batch it only marks the end of the work so far. The caller keeps its hold. */
static VkResult submit(vulkan_device *device, submission *own, const VkSubmitInfo *batch)
{
    device->handles.lock_queue(device->handles.user);
    /* The first fence tells a trial that hangs from one that is stuck behind other work. */
    VkResult result = own->timed ? submit_fence(device, own, NULL, own->reached) : VK_SUCCESS;
    if (result == VK_SUCCESS)
        result = submit_fence(device, own, batch, own->finished);

    submission_pool *pool = &device->submissions;
    pthread_mutex_lock(&device->mutex);
    if (result != VK_SUCCESS)
        vulkan_timers_settle(device, own->commands, false);
    if (own->last) {
        own->holds++;
        own->next = NULL;
        *(pool->newest ? &pool->newest->next : &pool->oldest) = own;
        pool->newest = own;
    }
    pthread_mutex_unlock(&device->mutex);
    device->handles.unlock_queue(device->handles.user);
    return result;
}

kpick_status vulkan_open_pass(kpick_device *base, void *stream, uint64_t deadline_ns,
                              device_pass *pass)
{
    *pass = (device_pass){.stream = stream};
    if (stream)
        return KPICK_OK;

    vulkan_device *device = as_vulkan(base);
    kpick_status status = KPICK_OK;
    submission *own = take(device, deadline_ns, &status);
    if (!own)
        return status;
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    VkResult result = device->vk.vkResetCommandPool(device->handle, own->pool, 0);
    if (result == VK_SUCCESS)
        result = device->vk.vkBeginCommandBuffer(own->commands, &info);
    if (result != VK_SUCCESS) {
        release(device, own);
        return vulkan_status(base, result, "beginning a command buffer");
    }
    vulkan_full_barrier(device, own->commands);
    *pass = (device_pass){own->commands, own};
    return KPICK_OK;
}

kpick_status vulkan_close_pass(kpick_device *base, device_pass *pass, bool keep)
{
    vulkan_device *device = as_vulkan(base);
    submission *own = pass->own;
    if (!own)
        return KPICK_OK;

    vulkan_full_barrier(device, own->commands);
    VkResult result = device->vk.vkEndCommandBuffer(own->commands);
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &own->commands};
    bool submits = keep && result == VK_SUCCESS;
    if (submits)
        result = submit(device, own, &batch);

    pthread_mutex_lock(&device->mutex);
    if (!submits)
        vulkan_timers_settle(device, own->commands, false);
    let_go(&device->submissions, own);
    pthread_mutex_unlock(&device->mutex);
    return keep ? vulkan_status(base, result, "submitting a command buffer") : KPICK_OK;
}

kpick_status vulkan_wait(kpick_device *base, void *stream, uint64_t deadline_ns)
{
    (void)stream; /* only the queue is live */
    vulkan_device *device = as_vulkan(base);
    kpick_status status = KPICK_OK;
    /* A fresh fence covers the application's submissions too. vkQueueWaitIdle has no deadline. */
    submission *own = take(device, deadline_ns, &status);
    if (!own)
        return status;
    VkResult result = submit(device, own, NULL);
    if (result == VK_SUCCESS)
        result = await(device, own, deadline_ns);
    else
        release(device, own);
    return wait_status(device, result);
}

void vulkan_submissions_destroy(vulkan_device *device)
{
    for (size_t i = 0; i < device->submissions.used; i++)
        destroy_submission(device, &device->submissions.all[i]);
}
