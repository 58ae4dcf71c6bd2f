/* A device's life, its failures, and what it owns: a stream and the buffer that flushes L2. */
#include <string.h>

#include "device/streams/streams.h"
#include "support/library.h"

enum { UNKNOWN_L2_BYTES = 64 << 20 };
static const uint64_t closing_timeout_ns = 2000000000;

void streams_init(stream_device *device, const stream_driver *driver, int l2_bytes)
{
    device->driver = driver;
    device->l2_bytes = l2_bytes > 0 ? (size_t)l2_bytes : UNKNOWN_L2_BYTES;
    pthread_mutex_init(&device->pool_mutex, NULL);
    pthread_mutex_init(&device->flush_mutex, NULL);
}

kpick_status streams_create_own(stream_device *device)
{
    kpick_device *base = &device->base;
    uintptr_t saved = 0;
    kpick_status status = device_enter(base, &saved);
    if (status != KPICK_OK)
        return status;
    /* A blocking stream, so that a simple program's plain copies are ordered with its kernels. */
    int mode = driver_relax_capture(device->driver);
    int code = device->driver->stream_create(&base->stream, STREAM_FLAGS_DEFAULT);
    driver_restore_capture(device->driver, mode);
    device->owns_stream = code == DRIVER_OK;
    device_leave(base, saved);
    return streams_status(device, "creating a stream", code);
}

kpick_status streams_status(stream_device *device, const char *task, int code)
{
    if (code == DRIVER_OK)
        return KPICK_OK;
    kpick_status status = driver_failure(device->driver, task, code);
    return device->driver->code_is_sticky(code) ? device_lose(&device->base, kpick_last_error())
                                                : status;
}

stream_kind streams_kind(kpick_device *base, void *stream)
{
    stream_device *device = stream_device_of(base);
    int capture = CAPTURE_STATUS_NONE;
    int code = device->driver->stream_is_capturing(stream, &capture);
    if (code == DRIVER_OK)
        return capture == CAPTURE_STATUS_NONE ? STREAM_LIVE : STREAM_CAPTURING;
    /* A lost device has no capture to protect, and the next use of a live stream reports it. */
    return device->driver->code_is_sticky(code) ? STREAM_LIVE : STREAM_CAPTURING;
}

static int allocate_flush_buffer(stream_device *device)
{
    int code = DRIVER_OK;
    pthread_mutex_lock(&device->flush_mutex);
    if (!device->has_flush_buffer) {
        int mode = driver_relax_capture(device->driver);
        code = device->driver->memory_allocate(&device->flush_buffer, device->l2_bytes);
        driver_restore_capture(device->driver, mode);
        device->has_flush_buffer = code == DRIVER_OK;
    }
    pthread_mutex_unlock(&device->flush_mutex);
    return code;
}

kpick_status streams_flush_l2(kpick_device *base, const device_pass *pass)
{
    stream_device *device = stream_device_of(base);
    int code = allocate_flush_buffer(device);
    if (code != DRIVER_OK)
        return streams_status(device, "allocating the buffer that flushes L2", code);
    code = device->driver->memory_clear(device->flush_buffer, device->l2_bytes, pass->stream);
    return streams_status(device, "flushing L2", code);
}

kpick_function streams_function(kpick_device *base, const char *name)
{
    return library_function(stream_device_of(base)->driver->library, name);
}

/* As far as kpick has seen: the application's other streams are out of its sight. */
static bool work_has_ended(stream_device *device)
{
    void *overdue = device->overdue_event;
    if (overdue && device->driver->event_query(overdue) == DRIVER_NOT_READY)
        return false;
    void *stream = device->base.stream;
    if (streams_kind(&device->base, stream) != STREAM_LIVE)
        return false;
    return streams_drain(device, stream, device_deadline(closing_timeout_ns)) != DRIVER_NOT_READY &&
           !streams_timers_pending(device);
}

static bool release_in_driver(stream_device *device)
{
    const stream_driver *driver = device->driver;
    int mode = driver_relax_capture(driver);
    /* Freeing memory waits for the whole device, and HIP waits to destroy a stream. */
    bool ended = !(device->owns_stream || device->has_flush_buffer) || work_has_ended(device);
    if (ended && device->has_flush_buffer)
        driver->memory_free(device->flush_buffer);
    streams_timers_destroy(device, true);
    if (device->overdue_event)
        driver->event_destroy(device->overdue_event);
    if (ended && device->owns_stream)
        driver->stream_destroy(device->base.stream);
    driver_restore_capture(driver, mode);
    return ended;
}

bool streams_release(stream_device *device)
{
    kpick_device *base = &device->base;
    bool ended = true;
    uintptr_t saved = 0;
    if (base->table->enter(base, &saved) == KPICK_OK) {
        ended = release_in_driver(device);
        base->table->leave(base, saved);
    } else {
        streams_timers_destroy(device, false);
    }
    pthread_mutex_destroy(&device->pool_mutex);
    pthread_mutex_destroy(&device->flush_mutex);
    return ended;
}
