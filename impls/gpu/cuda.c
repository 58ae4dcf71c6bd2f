/* Kernels and buffers through the CUDA driver. */
#include <kpick/cuda.h>

#include "gpu/arch.h"
#include "gpu/streams.h"

enum { CUDA_OUT_OF_MEMORY = 2, CUDA_NO_BINARY_FOR_GPU = 209, CUDA_UNSUPPORTED_PTX_VERSION = 222 };

typedef unsigned long long cuda_address;

typedef struct {
    kpick_cuda_handles handles;
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                  unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                  void *stream, const void *const *parameters, void **extra);
    int (*allocate)(cuda_address *address, size_t bytes);
    int (*release)(cuda_address address);
    int (*copy_in)(cuda_address to, const void *from, size_t bytes, void *stream);
    int (*copy_out)(void *to, cuda_address from, size_t bytes, void *stream);
} cuda_driver;

typedef struct {
    gpu_kernel base;
    cuda_driver driver;
    gpu_streams streams;
    void *module, *function;
} cuda_kernel;

typedef struct {
    gpu_buffer base;
    cuda_driver driver;
} cuda_buffer;

/* The names without _v2 are the driver's oldest ABI, with 32-bit addresses. */
static kpick_status find_driver(kpick_device *device, cuda_driver *driver)
{
    gpu_finder finder = {device, NULL};
    GPU_FIND(&finder, driver->push_context, "cuCtxPushCurrent_v2");
    GPU_FIND(&finder, driver->pop_context, "cuCtxPopCurrent_v2");
    GPU_FIND(&finder, driver->load_module, "cuModuleLoadData");
    GPU_FIND(&finder, driver->unload_module, "cuModuleUnload");
    GPU_FIND(&finder, driver->get_function, "cuModuleGetFunction");
    GPU_FIND(&finder, driver->launch, "cuLaunchKernel");
    GPU_FIND(&finder, driver->allocate, "cuMemAlloc_v2");
    GPU_FIND(&finder, driver->release, "cuMemFree_v2");
    GPU_FIND(&finder, driver->copy_in, "cuMemcpyHtoDAsync_v2");
    GPU_FIND(&finder, driver->copy_out, "cuMemcpyDtoHAsync_v2");
    driver->handles.struct_size = sizeof driver->handles;
    kpick_status status = gpu_found_all(&finder);
    return status == KPICK_OK ? kpick_cuda_handles_of(device, &driver->handles) : status;
}

static kpick_status check(int code, const char *task)
{
    if (code == 0)
        return KPICK_OK;
    kpick_status status = code == CUDA_OUT_OF_MEMORY ? KPICK_ERROR_NO_MEMORY : KPICK_ERROR_DRIVER;
    return gpu_error(status, "CUDA error %d while %s", code, task);
}

static kpick_status enter(const cuda_driver *driver)
{
    return check(driver->push_context(driver->handles.context), "making the context current");
}

static void leave(const cuda_driver *driver)
{
    void *popped;
    driver->pop_context(&popped);
}

static kpick_status load(gpu_kernel *base, const gpu_image *images)
{
    cuda_kernel *kernel = (cuda_kernel *)base;
    cuda_driver *driver = &kernel->driver;
    kpick_status status = find_driver(base->device, driver);
    if (status == KPICK_OK)
        status = enter(driver);
    if (status != KPICK_OK)
        return status;
    gpu_streams_init(&kernel->streams, driver->handles.stream);
    int code = driver->load_module(&kernel->module, images->bytes);
    if (code == 0) {
        code = driver->get_function(&kernel->function, kernel->module, base->source->entry);
        if (code != 0)
            driver->unload_module(kernel->module);
    }
    leave(driver);
    if (code == CUDA_NO_BINARY_FOR_GPU || code == CUDA_UNSUPPORTED_PTX_VERSION)
        return gpu_error(KPICK_ERROR_ABSENT,
                         "the driver cannot run this build's PTX for %s (CUDA error %d)",
                         images->target, code);
    return check(code, "loading a kernel");
}

static void unload(gpu_kernel *base)
{
    const cuda_kernel *kernel = (const cuda_kernel *)base;
    if (!gpu_streams_drained(&kernel->streams, base->device) || enter(&kernel->driver) != KPICK_OK)
        return;
    kernel->driver.unload_module(kernel->module);
    leave(&kernel->driver);
}

static int launch(const gpu_kernel *base, void *stream, const uint32_t groups[3],
                  const void *parameters, size_t size)
{
    (void)size; /* the driver reads it from the PTX */
    const cuda_kernel *kernel = (const cuda_kernel *)base;
    gpu_streams_note(&kernel->streams, stream);
    return kernel->driver.launch(kernel->function, groups[0], groups[1], groups[2],
                                 base->source->threads, 1, 1, 0, stream, &parameters, NULL);
}

static kpick_status allocate(gpu_buffer *base)
{
    cuda_driver *driver = &((cuda_buffer *)base)->driver;
    kpick_status status = find_driver(base->device, driver);
    if (status == KPICK_OK)
        status = enter(driver);
    if (status != KPICK_OK)
        return status;
    cuda_address address = 0;
    status = check(driver->allocate(&address, base->bytes), "allocating a buffer");
    base->address = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    leave(driver);
    return status;
}

static void release(gpu_buffer *base)
{
    const cuda_driver *driver = &((const cuda_buffer *)base)->driver;
    if (enter(driver) != KPICK_OK)
        return;
    driver->release((uintptr_t)base->address);
    leave(driver);
}

/* On the device's stream, since the plain copies would wait for other streams with no deadline. */
static kpick_status copy(const gpu_buffer *base, const void *from, void *to, size_t bytes)
{
    const cuda_driver *driver = &((const cuda_buffer *)base)->driver;
    kpick_status status = enter(driver);
    if (status != KPICK_OK)
        return status;
    cuda_address address = (uintptr_t)base->address;
    status = check(from ? driver->copy_in(address, from, bytes, driver->handles.stream)
                        : driver->copy_out(to, address, bytes, driver->handles.stream),
                   "copying");
    leave(driver);
    return status == KPICK_OK ? kpick_device_wait(base->device, NULL, 0) : status;
}

const gpu_arch gpu_cuda = {
    sizeof(cuda_kernel), sizeof(cuda_buffer), load, unload, launch, allocate, release, copy, NULL,
};
