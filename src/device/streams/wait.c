/* Waiting with a deadline, which the drivers' own calls lack. It polls an event, not the stream:
 * other threads may never let the stream go idle. */
#include "device/streams/streams.h"
#include "support/error.h"
#include "support/monotonic.h"
#include "support/text.h"

/* Waking takes about 60 us, so naps start only once they blur a wall-clock trial by under 1.5%. */
enum { SPIN_NS = 10000000, NAP_DIVISOR = 128, MAX_NAP_NS = 1000000 };

static void nap(uint64_t waited_ns)
{
    uint64_t nap_ns = waited_ns / NAP_DIVISOR;
    struct timespec length = {.tv_nsec = nap_ns < MAX_NAP_NS ? (long)nap_ns : MAX_NAP_NS};
    nanosleep(&length, NULL);
}

static int poll_until(const stream_driver *driver, void *event, uint64_t deadline_ns)
{
    uint64_t began_ns = monotonic_ns();
    for (;;) {
        /* Read before the query, so that a thread kept off the CPU still looks once more. */
        uint64_t now_ns = monotonic_ns();
        int code = driver->event_query(event);
        if (code != DRIVER_NOT_READY || now_ns >= deadline_ns)
            return code;
        if (now_ns - began_ns > SPIN_NS)
            nap(now_ns - began_ns);
    }
}

/* You destroy *event, unless it is left NULL. */
static int mark_and_poll(const stream_driver *driver, void *stream, uint64_t deadline_ns,
                         void **event)
{
    int code = driver->event_create(event, EVENT_FLAGS_DEFAULT);
    if (code != DRIVER_OK) {
        *event = NULL;
        return code;
    }
    code = driver->event_record(*event, stream);
    if (code != DRIVER_OK)
        return code;
    int mode = driver_relax_capture(driver);
    code = poll_until(driver, *event, deadline_ns);
    driver_restore_capture(driver, mode);
    return code;
}

int streams_drain(stream_device *device, void *stream, uint64_t deadline_ns)
{
    void *event;
    int code = mark_and_poll(device->driver, stream, deadline_ns, &event);
    if (code == DRIVER_NOT_READY)
        event = atomic_exchange(&device->overdue_event, event);
    if (event)
        device->driver->event_destroy(event);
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
        code = mark_and_poll(driver, stream, 0, &event);
    } else {
        /* It touches no stream, and still gives a fault that the driver has already seen. */
        code = driver->event_create(&event, EVENT_FLAGS_DEFAULT);
        event = code == DRIVER_OK ? event : NULL;
    }
    if (event)
        driver->event_destroy(event);
    return driver->code_is_sticky(code) ? streams_status(device, "checking the device", code)
                                        : KPICK_OK;
}
