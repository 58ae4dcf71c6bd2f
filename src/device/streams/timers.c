/* The bounded pool of event pairs. Recording an event again is safe while it is pending, so a
 * released timer is free at once. */
#include <math.h>
#include <stdlib.h>

#include "device/streams/streams.h"

struct device_timer {
    void *start;
    void *stop;
    bool was_stopped; /* ever: HIP's query refuses an event that was never recorded */
    device_timer *next_free;
};

static bool create_event(const stream_driver *driver, void **event)
{
    int code = driver->event_create(event, driver->timer_event_flags);
    if (code == DRIVER_INVALID_VALUE)
        code = driver->event_create(event, EVENT_FLAGS_DEFAULT);
    return code == DRIVER_OK;
}

static device_timer *create_timer(const stream_driver *driver)
{
    device_timer *timer = calloc(1, sizeof *timer);
    if (timer && create_event(driver, &timer->start)) {
        if (create_event(driver, &timer->stop))
            return timer;
        driver->event_destroy(timer->start);
    }
    free(timer);
    return NULL;
}

device_timer *streams_timer_acquire(kpick_device *base)
{
    stream_device *device = stream_device_of(base);
    pthread_mutex_lock(&device->pool_mutex);
    device_timer *timer = device->free_timers;
    if (timer) {
        device->free_timers = timer->next_free;
    } else if (device->timer_count < DEVICE_MAX_TIMERS) {
        timer = create_timer(device->driver);
        device->timer_count += timer != NULL;
    }
    pthread_mutex_unlock(&device->pool_mutex);
    return timer;
}

void streams_timer_release(kpick_device *base, device_timer *timer)
{
    stream_device *device = stream_device_of(base);
    pthread_mutex_lock(&device->pool_mutex);
    timer->next_free = device->free_timers;
    device->free_timers = timer;
    pthread_mutex_unlock(&device->pool_mutex);
}

static kpick_status record(kpick_device *base, void *event, void *stream)
{
    stream_device *device = stream_device_of(base);
    return streams_status(device, "recording an event",
                          device->driver->event_record(event, stream));
}

kpick_status streams_timer_start(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    return record(base, timer->start, pass->stream);
}

kpick_status streams_timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer)
{
    kpick_status status = record(base, timer->stop, pass->stream);
    timer->was_stopped |= status == KPICK_OK;
    return status;
}

static int read_timer(const stream_driver *driver, const device_timer *timer, timer_state *state,
                      float *milliseconds)
{
    /* The query comes first because reading the time alone may miss a fault. */
    int code = driver->event_query(timer->stop);
    if (code == DRIVER_OK)
        code = driver->event_elapsed(milliseconds, timer->start, timer->stop);
    *state = TIMER_DONE;
    if (code == DRIVER_NOT_READY) {
        code = driver->event_query(timer->start);
        *state = code == DRIVER_OK ? TIMER_RUNNING : TIMER_QUEUED;
    }
    /* An impl, or another thread, began a capture of the stream during the trial. */
    if (code == DRIVER_CAPTURED_EVENT)
        *state = TIMER_DISCARDED;
    return code == DRIVER_NOT_READY || code == DRIVER_CAPTURED_EVENT ? DRIVER_OK : code;
}

kpick_status streams_timer_poll(kpick_device *base, device_timer *timer, timer_state *state,
                                double *elapsed_ns)
{
    stream_device *device = stream_device_of(base);
    float milliseconds = 0;
    int mode = driver_relax_capture(device->driver);
    int code = read_timer(device->driver, timer, state, &milliseconds);
    driver_restore_capture(device->driver, mode);
    *elapsed_ns = round((double)milliseconds * 1e6);
    return streams_status(device, "reading an event", code);
}

bool streams_timers_end(const stream_device *device, uint64_t deadline_ns)
{
    for (const device_timer *timer = device->free_timers; timer; timer = timer->next_free)
        if (timer->was_stopped &&
            driver_poll(device->driver, timer->stop, deadline_ns) == DRIVER_NOT_READY)
            return false;
    return true;
}

void streams_timers_destroy(stream_device *device, bool with_events)
{
    while (device->free_timers) {
        device_timer *timer = device->free_timers;
        device->free_timers = timer->next_free;
        if (with_events) {
            device->driver->event_destroy(timer->start);
            device->driver->event_destroy(timer->stop);
        }
        free(timer);
    }
}
