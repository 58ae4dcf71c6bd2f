/* Waiting with a deadline, which the drivers' own calls lack. It polls an event, not the stream:
 * other threads may never let the stream go idle. */
#include "device/streams/streams.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/text.h"

/* Leaves *event NULL if it fails. */
static int take_event(stream_device *device, void **event)
{
    *event = NULL;
    for (size_t i = 0; i < SPARE_WAIT_EVENTS && !*event; i++)
        *event = atomic_exchange(&device->wait_events[i], NULL);
    int code =
        *event ? DRIVER_OK : device->driver->event_create(event, device->driver->wait_event_flags);
    *event = code == DRIVER_OK ? *event : NULL;
    return code;
}

/* Accepts NULL. */
static void give_back_event(stream_device *device, void *event)
{
    for (size_t i = 0; i < SPARE_WAIT_EVENTS && event; i++)
        event = atomic_exchange(&device->wait_events[i], event);
    if (event)
        device->driver->event_destroy(event);
}

/* You give *event back. */
static int mark_and_poll(stream_device *device, void *stream, uint64_t deadline_ns, void **event)
{
    const stream_driver *driver = device->driver;
    int code = take_event(device, event);
    if (code == DRIVER_OK)
        code = driver->event_record(*event, stream);
    if (code != DRIVER_OK)
        return code;
    int mode = driver_relax_capture(driver);
    code = driver_poll(driver, *event, deadline_ns);
    driver_restore_capture(driver, mode);
    return code;
}

int streams_drain(stream_device *device, void *stream, uint64_t deadline_ns)
{
    void *event;
    int code = mark_and_poll(device, stream, deadline_ns, &event);
    if (code == DRIVER_NOT_READY)
        event = atomic_exchange(&device->overdue_event, event);
    give_back_event(device, event);
    return code;
}

kpick_status streams_wait(kpick_device *base, void *stream, uint64_t deadline_ns)
{
    stream_device *device = stream_device_of(base);
    uint64_t began_ns = monotonic_ns();
    int code = streams_drain(device, stream, deadline_ns);
    if (code == DRIVER_NOT_READY)
        return error_set(KPICK_ERROR_TIMEOUT, "work on %s:%u had not finished after %s",
                         kpick_arch_name(base->info.arch), base->info.index,
                         duration_text((double)(monotonic_ns() - began_ns)).text);
    return streams_status(device, "waiting for a stream", code);
}

kpick_status streams_check(kpick_device *base, void *stream)
{
    stream_device *device = stream_device_of(base);
    const stream_driver *driver = device->driver;
    void *event = NULL;
    int code;
    if (streams_kind(base, stream) == STREAM_LIVE) {
        code = mark_and_poll(device, stream, 0, &event);
    } else {
        /* It touches no stream, and still gives a fault that the driver has already seen. */
        code = driver->event_create(&event, driver->wait_event_flags);
        event = code == DRIVER_OK ? event : NULL;
    }
    give_back_event(device, event);
    return driver->code_is_sticky(code) ? streams_status(device, "checking the device", code)
                                        : KPICK_OK;
}
