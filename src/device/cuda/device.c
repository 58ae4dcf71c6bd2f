/* A CUDA device: one context, adopted or primary. */
#include <kpick/cuda.h>

#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/driver.h"
#include "device/cuda/filler.h"
#include "device/cuda/nvtx.h"
#include "device/streams/streams.h"
#include "support/error.h"
#include "support/sized.h"

enum { EVENT_RESOLUTION_NS = 500 };

typedef struct {
    stream_device streams;
    cuda_context context;
    int handle;         /* the CUdevice */
    bool holds_primary; /* kpick retained the context */
    cuda_filler filler;
} cuda_device;

static kpick_status enter(kpick_device *base, uintptr_t *pushed)
{
    cuda_device *device = (cuda_device *)base;
    cuda_context current = NULL;
    int code = cuda.cuCtxGetCurrent(&current);
    *pushed = current != device->context;
    if (code == DRIVER_OK && *pushed)
        code = cuda.cuCtxPushCurrent(device->context);
    return streams_status(&device->streams, "making the context current", code);
}

static void pop_context(void)
{
    cuda_context popped;
    cuda.cuCtxPopCurrent(&popped);
}

static void leave(kpick_device *base, uintptr_t pushed)
{
    (void)base;
    if (pushed)
        pop_context();
}

static void range_push(kpick_device *base, const device_pass *pass, const char *label)
{
    (void)base, (void)pass;
    nvtx_push(label);
}

static void range_pop(kpick_device *base, const device_pass *pass)
{
    (void)base, (void)pass;
    nvtx_pop();
}

/* Memsets serve where the driver has no compiler, though they evict the caches. */
static double fill(kpick_device *base, const device_pass *pass, double wanted_ns)
{
    const cuda_filler *filler = &((cuda_device *)base)->filler;
    if (!filler->function)
        return streams_fill(base, pass, wanted_ns);
    int code = cuda_filler_launch(filler, pass->stream, (uint64_t)wanted_ns);
    return code == DRIVER_OK ? wanted_ns : 0;
}

static void unload_filler(stream_device *device)
{
    cuda_filler_unload(&((cuda_device *)device)->filler);
}

static void release_primary(int handle)
{
    int mode = driver_relax_capture(&cuda.driver);
    cuda.cuDevicePrimaryCtxRelease(handle);
    driver_restore_capture(&cuda.driver, mode);
}

static void destroy(kpick_device *base)
{
    cuda_device *device = (cuda_device *)base;
    /* The last release resets the context, which waits for its work. */
    if (streams_release(&device->streams, unload_filler) && device->holds_primary)
        release_primary(device->handle);
    free(device);
}

static const device_table table = {
    STREAMS_TABLE_ENTRIES,  .enter = enter,     .leave = leave, .range_push = range_push,
    .range_pop = range_pop, .destroy = destroy, .fill = fill,
};

static kpick_status create(uint32_t index, int handle, cuda_context context, cuda_stream stream,
                           cuda_device **out)
{
    char name[160] = "";
    int major = 0, minor = 0, multiprocessors = 0, l2_bytes = 0;
    int code = cuda.cuDeviceGetName(name, sizeof name - 1, handle);
    if (code == DRIVER_OK)
        code = cuda.cuDeviceGetAttribute(&major, CUDA_CAPABILITY_MAJOR, handle);
    if (code == DRIVER_OK)
        code = cuda.cuDeviceGetAttribute(&minor, CUDA_CAPABILITY_MINOR, handle);
    if (code == DRIVER_OK)
        code = cuda.cuDeviceGetAttribute(&multiprocessors, CUDA_MULTIPROCESSORS, handle);
    if (code == DRIVER_OK)
        code = cuda.cuDeviceGetAttribute(&l2_bytes, CUDA_L2_BYTES, handle);
    if (code != DRIVER_OK)
        return driver_failure(&cuda.driver, "describing a CUDA device", code);

    char identity[KPICK_MAX_NAME + 1];
    snprintf(identity, sizeof identity, "%s, sm_%d%d, %d multiprocessors, CUDA %d.%d", name, major,
             minor, multiprocessors, cuda.driver.version / 1000, cuda.driver.version % 1000 / 10);

    cuda_device *device = calloc(1, sizeof *device);
    if (!device)
        return error_no_memory("opening a device");
    kpick_device_info info = {KPICK_ARCH_CUDA, index, .name = name, .identity = identity,
                              .event_resolution_ns = EVENT_RESOLUTION_NS};
    device_init(&device->streams.base, &table, &info, stream);
    streams_init(&device->streams, &cuda.driver, l2_bytes);
    device->context = context;
    device->handle = handle;
    /* Now, since loading may wait for the device, which a live call must not. */
    if (cuda.cuCtxPushCurrent(context) == DRIVER_OK) {
        device->filler = cuda_filler_load();
        pop_context();
    }
    *out = device;
    return KPICK_OK;
}

kpick_status cuda_open(uint32_t index, kpick_device **out)
{
    int handle = 0;
    cuda_context context = NULL;
    int mode = driver_relax_capture(&cuda.driver);
    int code = cuda.cuDeviceGet(&handle, (int)index);
    if (code == DRIVER_OK)
        code = cuda.cuDevicePrimaryCtxRetain(&context, handle);
    driver_restore_capture(&cuda.driver, mode);
    if (code != DRIVER_OK)
        return driver_failure(&cuda.driver, "retaining the primary context", code);

    cuda_device *device = NULL;
    kpick_status status = create(index, handle, context, NULL, &device);
    if (!device) {
        release_primary(handle);
        return status;
    }
    device->holds_primary = true;
    status = streams_create_own(&device->streams);
    if (status == KPICK_OK)
        *out = &device->streams.base;
    else
        destroy(&device->streams.base);
    return status;
}

/* Leaves *context NULL where the stream cannot tell. */
static int context_of_stream(cuda_stream stream, cuda_context *context)
{
    if ((uintptr_t)stream <= CUDA_LAST_SPECIAL_STREAM)
        return DRIVER_OK;
    /* Only calls known to be safe may touch a stream that is being captured. */
    int capture = CAPTURE_STATUS_NONE;
    if (cuda.cuStreamIsCapturing(stream, &capture) == DRIVER_OK && capture != CAPTURE_STATUS_NONE)
        return DRIVER_OK;
    return cuda.cuStreamGetCtx(stream, context);
}

static kpick_status choose_context(kpick_cuda_handles *handles)
{
    cuda_context found = NULL;
    int code = context_of_stream(handles->stream, &found);
    if (code == DRIVER_OK && !found && !handles->context)
        code = cuda.cuCtxGetCurrent(&found);
    if (code != DRIVER_OK)
        return driver_failure(&cuda.driver, "finding the context to adopt", code);
    if (found && handles->context && found != handles->context)
        return error_set(KPICK_ERROR_INVALID,
                         "kpick_cuda_handles.stream belongs to another context");
    if (!found && !handles->context)
        return error_set(KPICK_ERROR_INVALID,
                         "no CUDA context is current on this thread: pass a context or a stream, "
                         "or call cudaSetDevice first");
    if (found)
        handles->context = found;
    return KPICK_OK;
}

static int find_device(cuda_context context, int *handle, uint32_t *index)
{
    int code = cuda.cuCtxPushCurrent(context);
    if (code != DRIVER_OK)
        return code;
    code = cuda.cuCtxGetDevice(handle);
    pop_context();
    /* A CUdevice is not promised to be its ordinal. */
    for (uint32_t i = 0; code == DRIVER_OK && i < cuda.driver.device_count; i++) {
        int candidate = 0;
        code = cuda.cuDeviceGet(&candidate, (int)i);
        if (candidate == *handle)
            *index = i;
    }
    return code;
}

kpick_status kpick_cuda_adopt(const kpick_cuda_handles *handles, kpick_device **out)
{
    if (!out)
        return error_null(__func__, "out");
    *out = NULL;
    kpick_cuda_handles given;
    size_t count;
    kpick_status status = SIZED_READ(kpick_cuda_handles, handles, context, &given);
    if (status == KPICK_OK)
        status = cuda_count(&count);
    if (status == KPICK_OK)
        status = choose_context(&given);
    if (status != KPICK_OK)
        return status;

    int handle = 0;
    uint32_t index = 0;
    int code = find_device(given.context, &handle, &index);
    if (code != DRIVER_OK)
        return driver_failure(&cuda.driver, "finding the context's device", code);
    cuda_device *device = NULL;
    status = create(index, handle, given.context, given.stream, &device);
    *out = (kpick_device *)device;
    return status;
}

kpick_status kpick_cuda_handles_of(const kpick_device *device, kpick_cuda_handles *out)
{
    if (!device || !out)
        return error_null(__func__, device ? "out" : "device");
    if (device->table != &table)
        return error_set(KPICK_ERROR_INVALID, "%s: the device's arch is %s", __func__,
                         kpick_arch_name(device->info.arch));
    kpick_cuda_handles whole = {sizeof whole, ((const cuda_device *)device)->context,
                                device->stream};
    return SIZED_WRITE(kpick_cuda_handles, out, context, &whole);
}
