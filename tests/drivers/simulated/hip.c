/* The simulated libamdhip64.so.6, which follows the version in its settings. From 6.2
 * hipEventQuery looks at the stream where the event was recorded, and in early 7 it also ignores
 * relaxed capture mode. Before 7 each call overwrites the last error; from 7 only a failure does.
 */
#include "drivers/simulated/engine.h"

const bool needs_context = false;

enum { ROCM_5_6 = 50600000, ROCM_6_2 = 60200000, ROCM_7 = 70000000 };
enum { NO_SYSTEM_FENCE = 0x20000000, DEVICE_TO_HOST = 2 };

static int version(void)
{
    return engine.settings.version ? engine.settings.version : 60342134;
}

void note_result(int code)
{
    if (version() < ROCM_7 || (code != OK && code != NOT_READY))
        thread.last_error = code;
}

static int give(int *out, int value)
{
    *out = value;
    return OK;
}

static int set_device(int device)
{
    if (device < 0 || device >= SIMULATED_DEVICES)
        return violation(INVALID_DEVICE, "no such device");
    thread.stack[0] = device;
    thread.depth = 1;
    return OK;
}

/* Unlike CUDA, it waits for the stream's work. */
static int destroy_stream(void *handle)
{
    const stream *found = stream_find(handle);
    if (found)
        clock_wait_until(found->tail_ns);
    return stream_destroy(handle);
}

static int create_event(void **handle, unsigned flags)
{
    unsigned known_flags = EVENT_UNTIMED | (version() >= ROCM_5_6 ? NO_SYSTEM_FENCE : 0);
    return flags & ~known_flags ? INVALID_VALUE : event_create(handle, flags);
}

static int query_event(void *handle)
{
    int code = version() >= ROCM_6_2 ? event_look_at_stream(handle) : OK;
    return code == OK ? event_query(handle, version() >= ROCM_7) : code;
}

EXPORT int hipPeekAtLastError(void)
{
    return thread.last_error;
}

EXPORT int hipGetLastError(void)
{
    return simulated_control.last_error();
}

EXPORT int hipGetDeviceCount(int *count)
{
    engine_lock();
    int code = initialise();
    *count = code == OK ? SIMULATED_DEVICES : 0;
    note_result(code);
    return engine_unlock(code);
}

EXPORT int hipRuntimeGetVersion(int *out)
{
    engine_lock();
    return engine_unlock(give(out, version()));
}

EXPORT const char *hipGetErrorName(int code)
{
    return code_name(code);
}

EXPORT const char *hipGetErrorString(int code)
{
    return code_name(code);
}

EXPORT int hipGetDevice(int *device)
{
    DRIVER_CALL(give(device, current_device()));
}

EXPORT int hipSetDevice(int device)
{
    DRIVER_CALL(set_device(device));
}

EXPORT int hipDeviceGetName(char *name, int size, int device)
{
    DRIVER_CALL(device_name(name, size, device));
}

EXPORT int hipDeviceGetAttribute(int *value, int attribute, int device)
{
    DRIVER_CALL(device_attribute(value, attribute, device, (const int[]){23, 61, 63, 19}));
}

EXPORT int hipStreamCreateWithFlags(void **handle, unsigned flags)
{
    DEVICE_CALL(stream_create(handle, current_device(), flags == 0));
}

EXPORT int hipStreamDestroy(void *handle)
{
    DRIVER_CALL(destroy_stream(handle));
}

EXPORT int hipStreamSynchronize(void *handle)
{
    DEVICE_CALL(stream_synchronise(handle));
}

EXPORT int hipStreamIsCapturing(void *handle, int *status)
{
    DRIVER_CALL(stream_capture_status(handle, status));
}

EXPORT int hipThreadExchangeStreamCaptureMode(int *mode)
{
    DRIVER_CALL(capture_exchange_mode(mode));
}

EXPORT int hipEventCreateWithFlags(void **handle, unsigned flags)
{
    DEVICE_CALL(create_event(handle, flags));
}

EXPORT int hipEventDestroy(void *handle)
{
    DRIVER_CALL(event_destroy(handle));
}

EXPORT int hipEventRecord(void *handle, void *stream_handle)
{
    DEVICE_CALL(event_record(handle, stream_handle));
}

EXPORT int hipEventQuery(void *handle)
{
    DEVICE_CALL(query_event(handle));
}

EXPORT int hipEventElapsedTime(float *milliseconds, void *start, void *stop)
{
    DEVICE_CALL(event_elapsed(milliseconds, start, stop));
}

EXPORT int hipMalloc(void **pointer, size_t size)
{
    DEVICE_CALL(memory_allocate(pointer, size));
}

EXPORT int hipFree(void *pointer)
{
    DRIVER_CALL(memory_free(pointer));
}

EXPORT int hipMemcpyAsync(void *to, const void *from, size_t size, int kind, void *handle)
{
    DEVICE_CALL(memory_copy(to, from, size, kind == DEVICE_TO_HOST ? from : to, handle));
}

EXPORT int hipMemcpy(void *to, const void *from, size_t size, int kind)
{
    return hipMemcpyAsync(to, from, size, kind, NULL);
}

EXPORT int hipMemcpyHtoDAsync(void *to, const void *from, size_t size, void *handle)
{
    DEVICE_CALL(memory_copy(to, from, size, to, handle));
}

EXPORT int hipMemcpyDtoHAsync(void *to, const void *from, size_t size, void *handle)
{
    DEVICE_CALL(memory_copy(to, from, size, from, handle));
}

EXPORT int hipMemcpyHtoD(void *to, const void *from, size_t size)
{
    return hipMemcpyHtoDAsync(to, from, size, NULL);
}

EXPORT int hipMemcpyDtoH(void *to, const void *from, size_t size)
{
    return hipMemcpyDtoHAsync(to, from, size, NULL);
}

EXPORT int hipMemsetAsync(void *pointer, int value, size_t size, void *handle)
{
    DEVICE_CALL(memory_set(pointer, value, size, handle));
}

EXPORT int hipModuleLoadData(void **module, const void *image)
{
    DEVICE_CALL(module_load(module, image));
}

EXPORT int hipModuleUnload(void *module)
{
    DRIVER_CALL(module_unload(module));
}

EXPORT int hipModuleGetFunction(void **function, void *module, const char *name)
{
    DEVICE_CALL(module_function(function, module, name));
}

EXPORT int hipModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned shared_bytes, void *handle, void **arguments,
                                 void **extra)
{
    (void)shared_bytes;
    simulated_launch launch = {.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z}};
    DEVICE_CALL(kernel_launch(function, launch, handle, arguments, extra));
}
