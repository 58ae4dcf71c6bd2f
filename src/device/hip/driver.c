#include "device/hip/driver.h"

#include <pthread.h>
#include <stdio.h>

#include "device/device.h"

hip_api hip;

static bool version_reaches(int major, int minor)
{
    return hip.driver.version >= major * HIP_MAJOR_UNIT + minor * HIP_MINOR_UNIT;
}

int hip_tidy(int code)
{
    /* From ROCm 7 "not ready" is not kept, and what is there is the application's. */
    if (code != DRIVER_OK && !(code == DRIVER_NOT_READY && version_reaches(7, 0)))
        hip.hipGetLastError();
    return code;
}

#define TIDY(name, parameters, call)                                                               \
    static int name parameters                                                                     \
    {                                                                                              \
        return hip_tidy(hip.call);                                                                 \
    }

TIDY(create_stream, (void **stream, unsigned flags), hipStreamCreateWithFlags(stream, flags))
TIDY(destroy_stream, (void *stream), hipStreamDestroy(stream))
TIDY(is_capturing, (void *stream, int *status), hipStreamIsCapturing(stream, status))
TIDY(exchange_capture_mode, (int *mode), hipThreadExchangeStreamCaptureMode(mode))
TIDY(create_event, (void **event, unsigned flags), hipEventCreateWithFlags(event, flags))
TIDY(record_event, (void *event, void *stream), hipEventRecord(event, stream))
TIDY(query_event, (void *event), hipEventQuery(event))
TIDY(time_between, (float *ms, void *start, void *stop), hipEventElapsedTime(ms, start, stop))
TIDY(destroy_event, (void *event), hipEventDestroy(event))
TIDY(allocate_memory, (device_memory * memory, size_t bytes), hipMalloc(&memory->pointer, bytes))
TIDY(clear_memory, (device_memory memory, size_t bytes, void *stream),
     hipMemsetAsync(memory.pointer, 0, bytes, stream))
TIDY(free_memory, (device_memory memory), hipFree(memory.pointer))

/* During ROCm 6 hipEventQuery came to read the stream where the event was recorded, which may be
 * gone, and to break a capture that has begun there since. Early ROCm 7 lets it break any thread's,
 * even in relaxed mode. The time from an event to itself is "not ready" just as long, and does none
 * of this, but needs an event with timing on. */
static int query_by_elapsed_time(void *event)
{
    float milliseconds;
    return time_between(&milliseconds, event, event);
}

static bool code_is_sticky(int code)
{
#define CASE(name, value) case value:
    switch (code) {
        HIP_STICKY_CODES(CASE)
        return true;
    default:
        return false;
    }
}

static void share_functions(stream_driver *driver)
{
    bool query_is_safe = !version_reaches(6, 0);
    /* The fence flushes caches inside the timed interval. Waits keep it, so results are visible. */
    driver->timer_event_flags = version_reaches(5, 6) ? HIP_EVENT_NO_SYSTEM_FENCE : 0;
    driver->wait_event_flags = query_is_safe ? EVENT_FLAGS_UNTIMED : EVENT_FLAGS_DEFAULT;
    driver->stream_create = create_stream;
    driver->stream_destroy = destroy_stream;
    driver->stream_is_capturing = is_capturing;
    driver->exchange_capture_mode = exchange_capture_mode;
    driver->event_create = create_event;
    driver->event_record = record_event;
    driver->event_query = query_is_safe ? query_event : query_by_elapsed_time;
    driver->event_elapsed = time_between;
    driver->event_destroy = destroy_event;
    driver->memory_allocate = allocate_memory;
    driver->memory_clear = clear_memory;
    driver->memory_free = free_memory;
    driver->code_name = hip.hipGetErrorName;
    driver->code_is_sticky = code_is_sticky;
}

static void load(void)
{
    /* ROCm's packages do not always put their folder on the loader's path. */
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                        "/opt/rocm/lib/libamdhip64.so", NULL};
    stream_driver *driver = &hip.driver;
    if (!driver_open(driver, names))
        return;
#define REQUIRE(result, name, parameters)                                                          \
    hip.name = (__typeof__(hip.name))driver_require(driver, #name);
    HIP_FUNCTIONS(REQUIRE)
    if (driver->absence[0])
        return;

    /* Not hipInit, whose code for "no device" differs between versions. */
    int count = 0;
    int code = hip_tidy(hip.hipGetDeviceCount(&count));
    if (code == DRIVER_OK)
        code = hip_tidy(hip.hipRuntimeGetVersion(&driver->version));
    share_functions(driver);

    if (code == DRIVER_NO_DEVICE || (code == DRIVER_OK && count < 1))
        snprintf(driver->absence, sizeof driver->absence, "the HIP runtime finds no device");
    else if (code != DRIVER_OK)
        snprintf(driver->absence, sizeof driver->absence, "initialising the HIP runtime gave %s",
                 driver_code_text(driver, code).text);
    else if (!version_reaches(5, 0))
        snprintf(driver->absence, sizeof driver->absence,
                 "the HIP runtime's version is %d, and kpick needs ROCm 5 or later",
                 driver->version);
    else
        driver->device_count = (size_t)count;
}

kpick_status hip_count(size_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return driver_count(&hip.driver, count);
}
