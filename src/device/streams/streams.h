/* The part of the device table that CUDA and HIP share: both have streams, events and capture. */
#ifndef KPICK_DEVICE_STREAMS_STREAMS_H
#define KPICK_DEVICE_STREAMS_STREAMS_H

#include <pthread.h>

#include "device/device.h"
#include "device/streams/driver.h"

typedef struct {
    device_memory memory;
    size_t bytes; /* 0 until it is needed */
} scratch_buffer;

enum { SPARE_WAIT_EVENTS = 16 };

/* Each arch's struct starts with this one. */
typedef struct {
    kpick_device base;
    const stream_driver *driver;
    bool owns_stream;
    size_t cache_bytes;
    _Atomic(void *) overdue_event; /* ends the work that the latest wait to time out was for */
    _Atomic(void *) wait_events[SPARE_WAIT_EVENTS];

    pthread_mutex_t pool_mutex;
    device_timer *free_timers;
    size_t timer_count;

    pthread_mutex_t scratch_mutex;
    scratch_buffer flushed, filled;
    uint64_t fills, bytes_since_gauge;
    device_timer *gauge; /* around a memset, if one is out */
    double bytes_per_ns; /* of memsets; 0 until known */
} stream_device;

static inline stream_device *stream_device_of(kpick_device *device)
{
    return (stream_device *)device;
}

/* device.c */

/* After device_init. Takes the size of the last cache before memory, or 0 if that is unknown. */
void streams_init(stream_device *device, const stream_driver *driver, int cache_bytes);

/* Gives the device a stream of its own. */
kpick_status streams_create_own(stream_device *device);

kpick_function streams_function(kpick_device *base, const char *name);

/* Frees all but the struct. False if work is unfinished, so that what would wait for it leaks.
 * Otherwise it calls `release_own`, which may be NULL, with the device current. */
bool streams_release(stream_device *device, void (*release_own)(stream_device *device));

/* status.c */

/* KPICK_OK for DRIVER_OK. A sticky code loses the device. */
kpick_status streams_status(stream_device *device, const char *task, int code);

stream_kind streams_kind(kpick_device *base, void *stream);

/* scratch.c */

kpick_status streams_flush_l2(kpick_device *base, const device_pass *pass);
double streams_fill(kpick_device *base, const device_pass *pass, double wanted_ns);

/* timers.c */

device_timer *streams_timer_acquire(kpick_device *base);
kpick_status streams_timer_start(kpick_device *base, const device_pass *pass, device_timer *timer);
kpick_status streams_timer_stop(kpick_device *base, const device_pass *pass, device_timer *timer);
kpick_status streams_timer_poll(kpick_device *base, device_timer *timer, timer_state *state,
                                double *elapsed_ns);
void streams_timer_release(kpick_device *base, device_timer *timer);

/* In relaxed capture mode: whether all that the released timers timed ends by the deadline. */
bool streams_timers_end(const stream_device *device, uint64_t deadline_ns);

/* Without `with_events`, for a driver that has shut down. */
void streams_timers_destroy(stream_device *device, bool with_events);

/* wait.c */

kpick_status streams_wait(kpick_device *base, void *stream, uint64_t deadline_ns);
kpick_status streams_check(kpick_device *base, void *stream);

/* streams_wait with no message: the driver's code, which is DRIVER_NOT_READY at the deadline. */
int streams_drain(stream_device *device, void *stream, uint64_t deadline_ns);

/* For an arch's device_table. */
#define STREAMS_TABLE_ENTRIES                                                                      \
    .kind = streams_kind, .timer_acquire = streams_timer_acquire,                                  \
    .timer_start = streams_timer_start, .timer_stop = streams_timer_stop,                          \
    .timer_poll = streams_timer_poll, .timer_release = streams_timer_release,                      \
    .wait = streams_wait, .check = streams_check, .flush_l2 = streams_flush_l2,                    \
    .function = streams_function

#endif
