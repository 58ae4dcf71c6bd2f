/* A Vulkan device, as the arch's files share it. */
#ifndef KPICK_DEVICE_VULKAN_STATE_H
#define KPICK_DEVICE_VULKAN_STATE_H

#include <pthread.h>

#include <kpick/vulkan.h>

#include "device/device.h"
#include "device/vulkan/loader.h"

/* kpick's own command buffers that can be recording or in flight at once. */
enum { VULKAN_MAX_SUBMISSIONS = 256 };

/* A command buffer of kpick's, and the fences that follow it. */
typedef struct submission {
    VkCommandPool pool; /* its own, so that threads record side by side */
    VkCommandBuffer commands;
    VkFence reached;  /* signals when the work before it has ended; only if it is timed */
    VkFence finished; /* signals when it has ended itself */
    VkFence last;     /* the later of the two that the queue took */
    bool timed;
    unsigned holds; /* by its recorder, by the queue, and by each thread that waits for it */
    struct submission *next;
} submission;

typedef struct {
    submission all[VULKAN_MAX_SUBMISSIONS];
    size_t used; /* how many of them have ever been taken */
    submission *idle;
    submission *oldest, *newest; /* in flight, in the queue's order */
} submission_pool;

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
} vulkan_buffer;

typedef struct timer_pool timer_pool;
typedef struct reused_buffer reused_buffer;

typedef struct {
    kpick_device base;
    kpick_vulkan_handles handles;
    bool owns_handles;
    vulkan_instance instance;
    VkDevice handle;
    struct VolkDeviceTable vk;
    VkFence probe;               /* never submitted: its status tells only of a loss */
    pthread_mutex_t queue_mutex; /* stands in for the application's lock_queue */

    /* Guards the rest. It may be taken with the queue locked, and is never held across a wait. */
    pthread_mutex_t mutex;
    submission_pool submissions;
    timer_pool *timers; /* NULL if the queue family has no timestamps */
    reused_buffer *reused;
    atomic_size_t reused_count; /* can be read without the mutex */
    vulkan_buffer flush_buffer; /* made on first use */
} vulkan_device;

static inline vulkan_device *as_vulkan(kpick_device *device)
{
    return (vulkan_device *)device;
}

#endif
