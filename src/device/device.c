/* What all devices share: holds, loss, and waiting. */
#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/error.h"
#include "support/lock.h"
#include "support/monotonic.h"
#include "support/text.h"

enum { SOUND, BEING_MARKED, LOST };

static const char *copy_label(char copy[KPICK_MAX_NAME + 1], const char *label)
{
    snprintf(copy, KPICK_MAX_NAME + 1, "%s", label);
    text_make_printable(copy);
    return copy;
}

void device_init(kpick_device *device, const device_table *table, const kpick_device_info *info,
                 void *stream)
{
    device->table = table;
    device->info = *info;
    device->info.name = copy_label(device->name, info->name);
    device->info.identity = copy_label(device->identity, info->identity);
    device->stream = stream;
    device->holds = 1;
    watch_forks();
    device->fork_generation = fork_generation();
}

kpick_device *device_hold(kpick_device *device)
{
    device->holds++;
    return device;
}

void kpick_device_close(kpick_device *device)
{
    if (!device || --device->holds > 0)
        return;
    if (!device->table)
        free(device);
    else if (device->fork_generation == fork_generation())
        device->table->destroy(device);
}

static kpick_status report_loss(const kpick_device *device, const char *reason)
{
    return error_set(KPICK_ERROR_DEVICE_LOST, "%s:%u (%s) is lost: %s",
                     kpick_arch_name(device->info.arch), device->info.index, device->name, reason);
}

kpick_status device_lose(kpick_device *device, const char *reason)
{
    /* A copy, since the reason may be the thread's last message. */
    char copy[sizeof device->loss_message];
    snprintf(copy, sizeof copy, "%s", reason);
    int expected = SOUND;
    if (atomic_compare_exchange_strong(&device->loss, &expected, BEING_MARKED)) {
        snprintf(device->loss_message, sizeof device->loss_message, "%s", copy);
        device->loss = LOST;
    }
    return report_loss(device, copy);
}

kpick_status device_enter(kpick_device *device, uintptr_t *saved)
{
    int loss = device->loss;
    if (loss != SOUND)
        return report_loss(device, loss == LOST ? device->loss_message : "it has just failed");
    if (device->fork_generation != fork_generation())
        return report_loss(device, "a forked child cannot use its parent's device");
    return device->table->enter ? device->table->enter(device, saved) : KPICK_OK;
}

void device_leave(kpick_device *device, uintptr_t saved)
{
    if (device->table->leave)
        device->table->leave(device, saved);
}

void device_abandon_timer(kpick_device *device, device_timer *timer)
{
    if (device->fork_generation != fork_generation())
        return;
    uintptr_t saved = 0;
    bool entered = device->table->enter && device->table->enter(device, &saved) == KPICK_OK;
    device->table->timer_release(device, timer);
    if (entered)
        device_leave(device, saved);
}

uint64_t device_deadline(uint64_t timeout_ns)
{
    uint64_t now_ns = monotonic_ns();
    uint64_t deadline_ns =
        now_ns + (timeout_ns ? timeout_ns : DEVICE_DEFAULT_TIMEOUT_S * UINT64_C(1000000000));
    return deadline_ns < now_ns ? UINT64_MAX : deadline_ns;
}

kpick_status kpick_device_wait(kpick_device *device, void *stream, uint64_t timeout_ns)
{
    if (!device)
        return error_null(__func__, "device");
    if (!device->table)
        return KPICK_OK;
    uintptr_t saved = 0;
    kpick_status status = device_enter(device, &saved);
    if (status != KPICK_OK)
        return status;
    stream = stream ? stream : device->stream;
    if (device->table->kind(device, stream) == STREAM_LIVE)
        status = device->table->wait(device, stream, device_deadline(timeout_ns));
    else
        status = error_set(KPICK_ERROR_INVALID,
                           "cannot wait for a stream that is being captured or recorded");
    device_leave(device, saved);
    return status;
}

const kpick_device_info *kpick_device_describe(const kpick_device *device)
{
    return device ? &device->info : NULL;
}

kpick_function kpick_device_function(kpick_device *device, const char *name)
{
    return device && device->table && name ? device->table->function(device, name) : NULL;
}
