#include "device/hip/driver.h"

#include <pthread.h>
#include <stdio.h>

#include "device/device.h"

hip_api hip;

static int allocate_memory(device_memory *memory, size_t bytes)
{
    return hip.hipMalloc(&memory->pointer, bytes);
}

static int clear_memory(device_memory memory, size_t bytes, void *stream)
{
    return hip.hipMemsetAsync(memory.pointer, 0, bytes, stream);
}

static int free_memory(device_memory memory)
{
    return hip.hipFree(memory.pointer);
}

/* Early ROCm 7 lets hipEventQuery break another thread's capture, even in relaxed mode. The time
 * from an event to itself is "not ready" just as long, and has no such check. */
static int query_by_elapsed_time(void *event)
{
    float milliseconds;
    return hip.hipEventElapsedTime(&milliseconds, event, event);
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

static bool version_reaches(int major, int minor)
{
    return hip.driver.version >= major * HIP_MAJOR_UNIT + minor * HIP_MINOR_UNIT;
}

static void share_functions(stream_driver *driver)
{
    /* The fence flushes caches inside the timed interval. Waits keep it, so results are visible. */
    driver->timer_event_flags = version_reaches(5, 6) ? HIP_EVENT_NO_SYSTEM_FENCE : 0;
    driver->stream_create = hip.hipStreamCreateWithFlags;
    driver->stream_destroy = hip.hipStreamDestroy;
    driver->stream_is_capturing = hip.hipStreamIsCapturing;
    driver->exchange_capture_mode = hip.hipThreadExchangeStreamCaptureMode;
    driver->event_create = hip.hipEventCreateWithFlags;
    driver->event_record = hip.hipEventRecord;
    driver->event_query = version_reaches(7, 0) ? query_by_elapsed_time : hip.hipEventQuery;
    driver->event_elapsed = hip.hipEventElapsedTime;
    driver->event_destroy = hip.hipEventDestroy;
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
    int code = hip.hipGetDeviceCount(&count);
    if (code == DRIVER_OK)
        code = hip.hipRuntimeGetVersion(&driver->version);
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
