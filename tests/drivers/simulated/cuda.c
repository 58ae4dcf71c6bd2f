/* The simulated libcuda.so.1. It lacks the old names of versioned functions, so that asking for one
 * fails. A CUdeviceptr is passed as the pointer that it is here. */
#include <fcntl.h>
#include <sys/file.h>

#include "drivers/simulated/engine.h"

const bool needs_context = true;

enum { COMPUTE_MODE = 20, EXCLUSIVE_PROCESS = 3 };

void note_result(int code)
{
    (void)code;
}

/* The lock lasts until the process ends. */
static bool is_kept_out(void)
{
    static int file = -1;
    const char *path = getenv("KPICK_SIMULATED_EXCLUSIVE");
    if (path && file < 0)
        file = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    return path && flock(file, LOCK_EX | LOCK_NB) != 0;
}

static int device_of_context(const void *context)
{
    for (int i = 0; i < SIMULATED_DEVICES; i++)
        if (context == &engine.devices[i])
            return i;
    return -1;
}

static int give(int *out, int value)
{
    *out = value;
    return OK;
}

static int give_context(void **context, int device)
{
    *context = device < 0 ? NULL : &engine.devices[device];
    return OK;
}

static bool exists(int device)
{
    return device >= 0 && device < SIMULATED_DEVICES;
}

static int retain_primary(void **context, int device)
{
    if (!exists(device))
        return violation(INVALID_DEVICE, "no such device");
    if (is_kept_out())
        return DEVICE_UNAVAILABLE;
    engine.devices[device].holds++;
    engine.counts.live_resources++;
    return give_context(context, device);
}

static int release_primary(int device)
{
    if (!exists(device) || engine.devices[device].holds == 0)
        return violation(INVALID_CONTEXT, "releasing a context that was not retained");
    engine.counts.live_resources--;
    return --engine.devices[device].holds > 0 ? OK
                                              : clock_wait_until(timeline_end_of_device(device));
}

static int push_context(const void *context)
{
    if (device_of_context(context) < 0 || thread.depth == MAX_CONTEXT_DEPTH)
        return violation(INVALID_CONTEXT, "pushing a context that does not exist, or too many");
    thread.stack[thread.depth++] = device_of_context(context);
    return OK;
}

static int pop_context(void **context)
{
    if (thread.depth == 0)
        return violation(INVALID_CONTEXT, "popping with no current context");
    thread.depth--;
    return context ? give_context(context, thread.stack[thread.depth]) : OK;
}

static int context_of_stream(void *handle, void **context)
{
    const stream *found = stream_find(handle);
    if (found && found->capture)
        return violation(CAPTURE_UNSUPPORTED, "asking for a stream's context during its capture");
    return found ? give_context(context, found->device) : INVALID_HANDLE;
}

EXPORT int cuInit(unsigned flags)
{
    engine_lock();
    return engine_unlock(flags ? violation(INVALID_VALUE, "flags for cuInit") : initialise());
}

EXPORT int cuDriverGetVersion(int *version)
{
    engine_lock();
    return engine_unlock(give(version, engine.settings.version ? engine.settings.version : 13000));
}

EXPORT int cuGetErrorName(int code, const char **name)
{
    *name = code_name(code);
    return OK;
}

EXPORT int cuGetErrorString(int code, const char **text)
{
    return cuGetErrorName(code, text);
}

EXPORT int cuDeviceGetCount(int *count)
{
    DRIVER_CALL(give(count, SIMULATED_DEVICES));
}

EXPORT int cuDeviceGet(int *device, int index)
{
    DRIVER_CALL(exists(index) ? give(device, index) : violation(INVALID_DEVICE, "no such device"));
}

EXPORT int cuDeviceGetName(char *name, int size, int device)
{
    DRIVER_CALL(device_name(name, size, device));
}

EXPORT int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    DRIVER_CALL(attribute == COMPUTE_MODE
                    ? give(value, getenv("KPICK_SIMULATED_EXCLUSIVE") ? EXCLUSIVE_PROCESS : 0)
                    : device_attribute(value, attribute, device, (const int[]){75, 76, 16, 38}));
}

EXPORT int cuDevicePrimaryCtxRetain(void **context, int device)
{
    DRIVER_CALL(retain_primary(context, device));
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int device)
{
    DRIVER_CALL(release_primary(device));
}

EXPORT int cuCtxGetCurrent(void **context)
{
    DRIVER_CALL(give_context(context, current_device()));
}

EXPORT int cuCtxGetDevice(int *device)
{
    DEVICE_CALL(give(device, current_device()));
}

EXPORT int cuCtxPushCurrent_v2(void *context)
{
    DRIVER_CALL(push_context(context));
}

EXPORT int cuCtxPopCurrent_v2(void **context)
{
    DRIVER_CALL(pop_context(context));
}

EXPORT int cuStreamCreate(void **handle, unsigned flags)
{
    DEVICE_CALL(stream_create(handle, current_device(), flags == 0));
}

EXPORT int cuStreamDestroy_v2(void *handle)
{
    DRIVER_CALL(stream_destroy(handle));
}

EXPORT int cuStreamGetCtx(void *handle, void **context)
{
    DRIVER_CALL(context_of_stream(handle, context));
}

EXPORT int cuStreamSynchronize(void *handle)
{
    DEVICE_CALL(stream_synchronise(handle));
}

EXPORT int cuStreamIsCapturing(void *handle, int *status)
{
    DRIVER_CALL(stream_capture_status(handle, status));
}

EXPORT int cuThreadExchangeStreamCaptureMode(int *mode)
{
    DRIVER_CALL(capture_exchange_mode(mode));
}

EXPORT int cuEventCreate(void **handle, unsigned flags)
{
    DEVICE_CALL(flags & ~(unsigned)EVENT_UNTIMED
                    ? violation(INVALID_VALUE, "event flags that are not simulated")
                    : event_create(handle, flags));
}

EXPORT int cuEventDestroy_v2(void *handle)
{
    DRIVER_CALL(event_destroy(handle));
}

EXPORT int cuEventRecord(void *handle, void *stream_handle)
{
    DEVICE_CALL(event_record(handle, stream_handle));
}

EXPORT int cuEventQuery(void *handle)
{
    DEVICE_CALL(event_query(handle, false));
}

/* The one exception: as in drivers before 12.8, there is no _v2. */
EXPORT int cuEventElapsedTime(float *milliseconds, void *start, void *stop)
{
    DEVICE_CALL(event_elapsed(milliseconds, start, stop));
}

EXPORT int cuMemAlloc_v2(void **pointer, size_t size)
{
    DEVICE_CALL(memory_allocate(pointer, size));
}

EXPORT int cuMemFree_v2(void *pointer)
{
    DRIVER_CALL(current_device() < 0 ? refusal_of_device() : memory_free(pointer));
}

EXPORT int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, void *handle)
{
    DEVICE_CALL(memory_copy(to, from, size, to, handle));
}

EXPORT int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, void *handle)
{
    DEVICE_CALL(memory_copy(to, from, size, from, handle));
}

EXPORT int cuMemcpyHtoD_v2(void *to, const void *from, size_t size)
{
    return cuMemcpyHtoDAsync_v2(to, from, size, NULL);
}

EXPORT int cuMemcpyDtoH_v2(void *to, const void *from, size_t size)
{
    return cuMemcpyDtoHAsync_v2(to, from, size, NULL);
}

EXPORT int cuMemsetD8Async(void *pointer, unsigned char value, size_t size, void *handle)
{
    DEVICE_CALL(memory_set(pointer, value, size, handle));
}

/* NVRTC asks for a private table, for its cache, and does without if it is refused. */
EXPORT int cuGetExportTable(const void **table, const void *id)
{
    (void)id;
    *table = NULL;
    return INVALID_VALUE;
}

EXPORT int cuModuleLoadData(void **module, const void *image)
{
    DEVICE_CALL(module_load(module, image));
}

EXPORT int cuModuleUnload(void *module)
{
    DRIVER_CALL(current_device() < 0 ? refusal_of_device() : module_unload(module));
}

EXPORT int cuModuleGetFunction(void **function, void *module, const char *name)
{
    DEVICE_CALL(module_function(function, module, name));
}

EXPORT int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, void *handle, void **arguments, void **extra)
{
    (void)shared_bytes;
    simulated_launch launch = {.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z}};
    DEVICE_CALL(kernel_launch(function, launch, handle, arguments, extra));
}
