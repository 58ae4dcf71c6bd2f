/* A device's life, and what it owns. */
#include <string.h>

#include "device/streams/streams.h"
#include "support/library.h"

/* The largest that is known: an MI300X's. */
enum { UNKNOWN_CACHE_BYTES = 256 << 20 };
static const uint64_t closing_timeout_ns = 2000000000;

void streams_init(stream_device *device, const stream_driver *driver, int cache_bytes)
{
    device->driver = driver;
    device->cache_bytes = cache_bytes > 0 ? (size_t)cache_bytes : UNKNOWN_CACHE_BYTES;
    pthread_mutex_init(&device->pool_mutex, NULL);
    pthread_mutex_init(&device->scratch_mutex, NULL);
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
    uint64_t deadline_ns = device_deadline(closing_timeout_ns);
    /* An adopted stream may be gone by now. The null stream waits for every blocking one. */
    bool knows_stream = device->owns_stream || device->flushed.bytes;
    void *stream = knows_stream ? device->base.stream : NULL;
    if ((knows_stream || device->filled.bytes) &&
        (streams_kind(&device->base, stream) != STREAM_LIVE ||
         streams_drain(device, stream, deadline_ns) == DRIVER_NOT_READY))
        return false;
    return streams_timers_end(device, deadline_ns);
}

static bool release_in_driver(stream_device *device, void (*release_own)(stream_device *device))
{
    const stream_driver *driver = device->driver;
    int mode = driver_relax_capture(driver);
    /* Freeing memory waits for the whole device, and HIP waits to destroy a stream. */
    bool ended = work_has_ended(device);
    if (ended && device->flushed.bytes)
        driver->memory_free(device->flushed.memory);
    if (ended && device->filled.bytes)
        driver->memory_free(device->filled.memory);
    if (ended && release_own)
        release_own(device);
    streams_timers_destroy(device, true);
    for (size_t i = 0; i < SPARE_WAIT_EVENTS; i++)
        if (device->wait_events[i])
            driver->event_destroy(device->wait_events[i]);
    if (device->overdue_event)
        driver->event_destroy(device->overdue_event);
    if (ended && device->owns_stream)
        driver->stream_destroy(device->base.stream);
    driver_restore_capture(driver, mode);
    return ended;
}

bool streams_release(stream_device *device, void (*release_own)(stream_device *device))
{
    kpick_device *base = &device->base;
    if (device->gauge)
        streams_timer_release(base, device->gauge);
    bool ended = true;
    uintptr_t saved = 0;
    if (base->table->enter(base, &saved) == KPICK_OK) {
        ended = release_in_driver(device, release_own);
        base->table->leave(base, saved);
    } else {
        streams_timers_destroy(device, false);
    }
    pthread_mutex_destroy(&device->pool_mutex);
    pthread_mutex_destroy(&device->scratch_mutex);
    return ended;
}
