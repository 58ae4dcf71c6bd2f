/* Memsets of kpick's own memory: to flush the caches, and to keep a stream busy. */
#include <math.h>

#include "device/streams/streams.h"

/* Clearing this much takes the fastest device several times as long as it takes to ask. */
enum { FILLER_BYTES = 128 << 20, LEAST_BYTES = 8 << 20 };
/* Filler that is gauged cold falls short once the clocks rise, so much of it earns a new gauge. */
enum { FIRST_GAUGES = 3, FILLS_TO_A_GAUGE = 1024, BUFFERS_TO_A_GAUGE = 24 };
static const double FASTEST_BYTES_PER_NS = 8000;

/* Needs the mutex. A device that is nearly full gives a smaller buffer. */
static int allocate(const stream_driver *driver, scratch_buffer *buffer, size_t bytes)
{
    if (buffer->bytes)
        return DRIVER_OK;
    int mode = driver_relax_capture(driver);
    int code = driver->memory_allocate(&buffer->memory, bytes);
    while (code == DRIVER_NO_MEMORY && bytes > LEAST_BYTES)
        code = driver->memory_allocate(&buffer->memory, bytes /= 2);
    driver_restore_capture(driver, mode);
    buffer->bytes = code == DRIVER_OK ? bytes : 0;
    return code;
}

kpick_status streams_flush_l2(kpick_device *base, const device_pass *pass)
{
    stream_device *device = stream_device_of(base);
    pthread_mutex_lock(&device->scratch_mutex);
    /* Twice over, since a cache does not always evict its oldest line. */
    int code = allocate(device->driver, &device->flushed, 2 * device->cache_bytes);
    pthread_mutex_unlock(&device->scratch_mutex);
    if (code != DRIVER_OK)
        return streams_status(device, "allocating the buffer that flushes L2", code);
    code =
        device->driver->memory_clear(device->flushed.memory, device->flushed.bytes, pass->stream);
    return streams_status(device, "flushing L2", code);
}

static double queue_memset(stream_device *device, const device_pass *pass, double wanted_ns)
{
    double rate = device->bytes_per_ns > 0 ? device->bytes_per_ns : FASTEST_BYTES_PER_NS;
    const size_t unit = 1 << 12; /* an odd length takes a slower path */
    size_t bytes = (size_t)fmin(wanted_ns * rate + (double)unit, (double)device->filled.bytes);
    bytes -= bytes % unit;
    device->bytes_since_gauge += bytes;
    int code = device->driver->memory_clear(device->filled.memory, bytes, pass->stream);
    return code == DRIVER_OK ? (double)bytes / rate : 0;
}

/* Times a memset of the whole buffer, behind another that hides its launch. */
static double start_gauge(stream_device *device, const device_pass *pass)
{
    device_timer *gauge = streams_timer_acquire(&device->base);
    device->bytes_since_gauge = 0;
    double queued_ns = queue_memset(device, pass, HUGE_VAL);
    if (!gauge)
        return queued_ns;
    if (streams_timer_start(&device->base, pass, gauge) == KPICK_OK &&
        queue_memset(device, pass, HUGE_VAL) > 0 &&
        streams_timer_stop(&device->base, pass, gauge) == KPICK_OK)
        device->gauge = gauge;
    else
        streams_timer_release(&device->base, gauge);
    return queued_ns;
}

/* Cold clocks and other work only slow a memset, so the fastest counts. */
static void read_gauge(stream_device *device)
{
    timer_state state = TIMER_DISCARDED;
    double elapsed_ns = 0;
    kpick_status status = streams_timer_poll(&device->base, device->gauge, &state, &elapsed_ns);
    if (status == KPICK_OK && (state == TIMER_QUEUED || state == TIMER_RUNNING))
        return;
    if (status == KPICK_OK && state == TIMER_DONE && elapsed_ns > 0)
        device->bytes_per_ns =
            fmax(device->bytes_per_ns, (double)device->filled.bytes / elapsed_ns);
    streams_timer_release(&device->base, device->gauge);
    device->gauge = NULL;
}

double streams_fill(kpick_device *base, const device_pass *pass, double wanted_ns)
{
    stream_device *device = stream_device_of(base);
    double queued_ns = 0;
    pthread_mutex_lock(&device->scratch_mutex);
    bool is_due = device->fills < FIRST_GAUGES || device->fills % FILLS_TO_A_GAUGE == 0 ||
                  device->bytes_since_gauge > (uint64_t)BUFFERS_TO_A_GAUGE * device->filled.bytes;
    if (is_due)
        allocate(device->driver, &device->filled, FILLER_BYTES);
    if (device->gauge)
        read_gauge(device);
    device->fills += !(is_due && device->gauge);
    if (device->filled.bytes)
        queued_ns = is_due && !device->gauge ? start_gauge(device, pass)
                                             : queue_memset(device, pass, wanted_ns);
    pthread_mutex_unlock(&device->scratch_mutex);
    return queued_ns;
}
