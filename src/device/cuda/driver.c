#include "device/cuda/driver.h"

#include <pthread.h>
#include <stdio.h>

#include "device/device.h"
#include "support/library.h"

cuda_api cuda;

static int allocate_memory(device_memory *memory, size_t bytes)
{
    return cuda.cuMemAlloc(&memory->address, bytes);
}

static int clear_memory(device_memory memory, size_t bytes, void *stream)
{
    return cuda.cuMemsetD8Async(memory.address, 0, bytes, stream);
}

static int free_memory(device_memory memory)
{
    return cuda.cuMemFree(memory.address);
}

static const char *code_name(int code)
{
    const char *name = NULL;
    return cuda.cuGetErrorName(code, &name) == DRIVER_OK ? name : NULL;
}

static bool code_is_sticky(int code)
{
#define CASE(name, value) case value:
    switch (code) {
        CUDA_STICKY_CODES(CASE)
        return true;
    default:
        return false;
    }
}

static kpick_function require_either(const char *newer, const char *older)
{
    kpick_function function = library_function(cuda.driver.library, newer);
    return function ? function : driver_require(&cuda.driver, older);
}

static void find_functions(stream_driver *driver)
{
#define REQUIRE(name, exported, parameters)                                                        \
    cuda.name = (__typeof__(cuda.name))driver_require(driver, #exported);
#define REQUIRE_EITHER(name, exported, parameters)                                                 \
    cuda.name = (__typeof__(cuda.name))require_either(#exported, #name);
    CUDA_FUNCTIONS(REQUIRE)
    CUDA_FUNCTIONS_WITH_FALLBACK(REQUIRE_EITHER)

    driver->timer_event_flags = EVENT_FLAGS_DEFAULT;
    driver->wait_event_flags = EVENT_FLAGS_UNTIMED;
    driver->stream_create = cuda.cuStreamCreate;
    driver->stream_destroy = cuda.cuStreamDestroy;
    driver->stream_is_capturing = cuda.cuStreamIsCapturing;
    driver->exchange_capture_mode = cuda.cuThreadExchangeStreamCaptureMode;
    driver->event_create = cuda.cuEventCreate;
    driver->event_record = cuda.cuEventRecord;
    driver->event_query = cuda.cuEventQuery;
    driver->event_elapsed = cuda.cuEventElapsedTime;
    driver->event_destroy = cuda.cuEventDestroy;
    driver->memory_allocate = allocate_memory;
    driver->memory_clear = clear_memory;
    driver->memory_free = free_memory;
    driver->code_name = code_name;
    driver->code_is_sticky = code_is_sticky;
}

static void load(void)
{
    /* Never the unversioned name: that is for linking, and often the toolkit's stub. */
    static const char *const names[] = {"libcuda.so.1", NULL};
    stream_driver *driver = &cuda.driver;
    if (!driver_open(driver, names))
        return;
    find_functions(driver);
    if (driver->absence[0])
        return;

    int count = 0;
    int code = cuda.cuInit(0);
    if (code == DRIVER_OK)
        code = cuda.cuDriverGetVersion(&driver->version);
    if (code == DRIVER_OK)
        code = cuda.cuDeviceGetCount(&count);

    if (code == DRIVER_OK && count > 0)
        driver->device_count = (size_t)count;
    else if (code == DRIVER_OK || code == DRIVER_NO_DEVICE)
        snprintf(driver->absence, sizeof driver->absence, "the CUDA driver finds no device");
    else if (code == CUDA_STUB_LIBRARY)
        snprintf(driver->absence, sizeof driver->absence,
                 "libcuda.so.1 is the CUDA toolkit's stub, not a driver");
    else
        snprintf(driver->absence, sizeof driver->absence, "initialising the CUDA driver gave %s",
                 driver_code_text(driver, code).text);
}

kpick_status cuda_count(size_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return driver_count(&cuda.driver, count);
}
