/* Kernels and buffers through the HIP runtime. */
#include <stdio.h>
#include <string.h>

#include <kpick/hip.h>

#include "gpu/arch.h"
#include "gpu/hiprtc.h"
#include "gpu/streams.h"

enum { HIP_OUT_OF_MEMORY = 2, HIP_CAPABILITY_MAJOR = 23, HIP_CAPABILITY_MINOR = 61 };

/* Keys in a launch's `extra`. */
#define HIP_BUFFER_POINTER ((void *)1)
#define HIP_BUFFER_SIZE ((void *)2)
#define HIP_END ((void *)3)

typedef struct {
    kpick_hip_handles handles;
    int (*take_last_error)(void);
    int (*get_attribute)(int *value, int attribute, int device);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                  unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                  void *stream, void **parameters, const void *const *extra);
    int (*allocate)(void **address, size_t bytes);
    int (*release)(void *address);
    int (*copy_in)(void *to, const void *from, size_t bytes, void *stream);
    int (*copy_out)(void *to, void *from, size_t bytes, void *stream);
} hip_runtime;

typedef struct {
    gpu_kernel base;
    hip_runtime runtime;
    gpu_streams streams;
    void *module, *function;
} hip_kernel;

typedef struct {
    gpu_buffer base;
    hip_runtime runtime;
} hip_buffer;

static kpick_status find_runtime(kpick_device *device, hip_runtime *runtime)
{
    gpu_finder finder = {device, NULL};
    GPU_FIND(&finder, runtime->take_last_error, "hipGetLastError");
    GPU_FIND(&finder, runtime->get_attribute, "hipDeviceGetAttribute");
    GPU_FIND(&finder, runtime->get_device, "hipGetDevice");
    GPU_FIND(&finder, runtime->set_device, "hipSetDevice");
    GPU_FIND(&finder, runtime->load_module, "hipModuleLoadData");
    GPU_FIND(&finder, runtime->unload_module, "hipModuleUnload");
    GPU_FIND(&finder, runtime->get_function, "hipModuleGetFunction");
    GPU_FIND(&finder, runtime->launch, "hipModuleLaunchKernel");
    GPU_FIND(&finder, runtime->allocate, "hipMalloc");
    GPU_FIND(&finder, runtime->release, "hipFree");
    GPU_FIND(&finder, runtime->copy_in, "hipMemcpyHtoDAsync");
    GPU_FIND(&finder, runtime->copy_out, "hipMemcpyDtoHAsync");
    runtime->handles.struct_size = sizeof runtime->handles;
    kpick_status status = gpu_found_all(&finder);
    return status == KPICK_OK ? kpick_hip_handles_of(device, &runtime->handles) : status;
}

/* The runtime would keep a failure for the application's next hipGetLastError. */
static int tidy(const hip_runtime *runtime, int code)
{
    if (code != 0)
        runtime->take_last_error();
    return code;
}

static kpick_status check(const hip_runtime *runtime, int code, const char *task)
{
    if (tidy(runtime, code) == 0)
        return KPICK_OK;
    kpick_status status = code == HIP_OUT_OF_MEMORY ? KPICK_ERROR_NO_MEMORY : KPICK_ERROR_DRIVER;
    return gpu_error(status, "HIP error %d while %s", code, task);
}

static kpick_status enter(const hip_runtime *runtime, int *previous)
{
    int code = runtime->get_device(previous);
    return check(runtime, code ? code : runtime->set_device((int)runtime->handles.device),
                 "making the device current");
}

/* The runtime tells all of a device's target but its last character, as in gfx90a or gfx1100. */
static bool may_fit(const hip_runtime *runtime, const char *target)
{
    int major = 0, minor = 0, device = (int)runtime->handles.device;
    if (tidy(runtime, runtime->get_attribute(&major, HIP_CAPABILITY_MAJOR, device)) ||
        tidy(runtime, runtime->get_attribute(&minor, HIP_CAPABILITY_MINOR, device)))
        return true;
    char family[32];
    size_t length = (size_t)snprintf(family, sizeof family, "gfx%d%x", major, (unsigned)minor);
    return strncmp(target, family, length) == 0 || strstr(target, "generic");
}

/* Only the runtime's loader can say which code object fits: the struct that names a device's target
 * has no stable layout, and ROCm 5 aborts on a bundle that lacks it. */
static kpick_status load_module(hip_kernel *kernel, const gpu_image *images)
{
    const hip_runtime *runtime = &kernel->runtime;
    for (; images->target; images++) {
        if (!may_fit(runtime, images->target))
            continue;
        int code = tidy(runtime, runtime->load_module(&kernel->module, images->bytes));
        if (code == 0 || code == HIP_OUT_OF_MEMORY)
            return check(runtime, code, "loading a kernel");
    }
    const kpick_device_info *info = kpick_device_describe(kernel->base.device);
    gpu_image made;
    kpick_status status =
        hiprtc_compile(kernel->base.source->program->hip.source, info->identity, NULL, &made);
    if (status == KPICK_OK)
        return check(runtime, runtime->load_module(&kernel->module, made.bytes),
                     "loading a kernel that hiprtc compiled");
    runtime->take_last_error();
    char cause[400];
    snprintf(cause, sizeof cause, "%s", kpick_last_error());
    return gpu_error(
        status, "no code object of this build runs on %s, so add its target to HIP_TARGETS; %s",
        info->identity, cause);
}

static kpick_status load(gpu_kernel *base, const gpu_image *images)
{
    hip_kernel *kernel = (hip_kernel *)base;
    hip_runtime *runtime = &kernel->runtime;
    int previous;
    kpick_status status = find_runtime(base->device, runtime);
    if (status == KPICK_OK)
        status = enter(runtime, &previous);
    if (status != KPICK_OK)
        return status;
    gpu_streams_init(&kernel->streams, runtime->handles.stream);
    status = load_module(kernel, images);
    if (status == KPICK_OK) {
        status = check(
            runtime, runtime->get_function(&kernel->function, kernel->module, base->source->entry),
            "finding a kernel");
        if (status != KPICK_OK)
            runtime->unload_module(kernel->module);
    }
    runtime->set_device(previous);
    return status;
}

static void unload(gpu_kernel *base)
{
    const hip_kernel *kernel = (const hip_kernel *)base;
    int previous;
    if (!gpu_streams_drained(&kernel->streams, base->device) ||
        enter(&kernel->runtime, &previous) != KPICK_OK)
        return;
    tidy(&kernel->runtime, kernel->runtime.unload_module(kernel->module));
    kernel->runtime.set_device(previous);
}

/* Through `extra`, since early ROCm 5 documents the list of parameters as unimplemented. */
static int launch(const gpu_kernel *base, void *stream, const uint32_t groups[3],
                  const void *parameters, size_t size)
{
    const hip_kernel *kernel = (const hip_kernel *)base;
    const void *extra[] = {HIP_BUFFER_POINTER, parameters, HIP_BUFFER_SIZE, &size, HIP_END};
    gpu_streams_note(&kernel->streams, stream);
    return tidy(&kernel->runtime,
                kernel->runtime.launch(kernel->function, groups[0], groups[1], groups[2],
                                       base->source->threads, 1, 1, 0, stream, NULL, extra));
}

static kpick_status allocate(gpu_buffer *base)
{
    hip_runtime *runtime = &((hip_buffer *)base)->runtime;
    int previous;
    kpick_status status = find_runtime(base->device, runtime);
    if (status == KPICK_OK)
        status = enter(runtime, &previous);
    if (status != KPICK_OK)
        return status;
    status = check(runtime, runtime->allocate(&base->address, base->bytes), "allocating a buffer");
    runtime->set_device(previous);
    return status;
}

static void release(gpu_buffer *base)
{
    const hip_runtime *runtime = &((const hip_buffer *)base)->runtime;
    int previous;
    if (enter(runtime, &previous) != KPICK_OK)
        return;
    tidy(runtime, runtime->release(base->address));
    runtime->set_device(previous);
}

/* On the device's stream, since the plain copies would wait for other streams with no deadline. */
static kpick_status copy(const gpu_buffer *base, const void *from, void *to, size_t bytes)
{
    const hip_runtime *runtime = &((const hip_buffer *)base)->runtime;
    int previous;
    kpick_status status = enter(runtime, &previous);
    if (status != KPICK_OK)
        return status;
    status = check(runtime,
                   from ? runtime->copy_in(base->address, from, bytes, runtime->handles.stream)
                        : runtime->copy_out(to, base->address, bytes, runtime->handles.stream),
                   "copying");
    runtime->set_device(previous);
    return status == KPICK_OK ? kpick_device_wait(base->device, NULL, 0) : status;
}

const gpu_arch gpu_hip = {
    sizeof(hip_kernel), sizeof(hip_buffer), load, unload, launch, allocate, release, copy, NULL,
};
