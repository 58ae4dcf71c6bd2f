#include "device/vulkan/deferred.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "device/vulkan/queue.h"
#include "device/vulkan/result.h"
#include "device/vulkan/timers.h"
#include "support/error.h"

struct reused_buffer {
    void *commands;
    UT_hash_handle hh;
};

/* NOLINTBEGIN(readability-function-size): uthash's macros are long. */

static reused_buffer *find_reused(const vulkan_device *device, void *commands)
{
    reused_buffer *found;
    HASH_FIND_PTR(device->reused, &commands, found);
    return found;
}

static kpick_status mark_reused(vulkan_device *device, void *commands)
{
    if (find_reused(device, commands))
        return KPICK_OK;
    /* Each submission would write the timestamps again, over a later trial's. */
    if (vulkan_timers_unsettled(device, commands))
        return error_set(KPICK_ERROR_INVALID,
                         "kpick_vulkan_reused: the command buffer already holds a trial; call "
                         "this before recording");
    reused_buffer *entry = calloc(1, sizeof *entry);
    if (entry) {
        entry->commands = commands;
        HASH_ADD_PTR(device->reused, commands, entry);
    }
    if (!entry || !entry->hh.tbl) {
        free(entry);
        return error_no_memory("noting a command buffer");
    }
    device->reused_count++;
    return KPICK_OK;
}

static kpick_status mark_discarded(vulkan_device *device, void *commands)
{
    vulkan_timers_settle(device, commands, false);
    reused_buffer *entry = find_reused(device, commands);
    if (entry) {
        HASH_DEL(device->reused, entry);
        free(entry);
        device->reused_count--;
    }
    return KPICK_OK;
}

/* NOLINTEND(readability-function-size) */

static kpick_status mark_completed(vulkan_device *device, void *commands)
{
    vulkan_timers_settle(device, commands, true);
    return KPICK_OK;
}

void vulkan_forget_reused(vulkan_device *device)
{
    reused_buffer *entry = device->reused;
    HASH_CLEAR(hh, device->reused);
    while (entry) {
        reused_buffer *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}

stream_kind vulkan_stream_kind(kpick_device *base, void *stream)
{
    vulkan_device *device = as_vulkan(base);
    if (!stream)
        return STREAM_LIVE;
    if (device->reused_count == 0)
        return STREAM_DEFERRED;
    pthread_mutex_lock(&device->mutex);
    bool is_reused = find_reused(device, stream) != NULL;
    pthread_mutex_unlock(&device->mutex);
    return is_reused ? STREAM_CAPTURING : STREAM_DEFERRED;
}

static kpick_status tell(const char *function, kpick_device *base, void *commands,
                         kpick_status (*mark)(vulkan_device *device, void *commands))
{
    kpick_status status = vulkan_require_device(function, base);
    if (status != KPICK_OK)
        return status;
    if (!commands)
        return error_null(function, "command_buffer");
    uintptr_t saved = 0;
    status = device_enter(base, &saved);
    if (status != KPICK_OK)
        return status;

    vulkan_device *device = as_vulkan(base);
    pthread_mutex_lock(&device->mutex);
    if (vulkan_is_own_buffer(device, commands))
        status = error_set(KPICK_ERROR_INVALID, "%s: the command buffer is kpick's own", function);
    else
        status = mark(device, commands);
    pthread_mutex_unlock(&device->mutex);
    device_leave(base, saved);
    return status;
}

kpick_status kpick_vulkan_completed(kpick_device *device, void *command_buffer)
{
    return tell(__func__, device, command_buffer, mark_completed);
}

kpick_status kpick_vulkan_discarded(kpick_device *device, void *command_buffer)
{
    return tell(__func__, device, command_buffer, mark_discarded);
}

kpick_status kpick_vulkan_reused(kpick_device *device, void *command_buffer)
{
    return tell(__func__, device, command_buffer, mark_reused);
}
