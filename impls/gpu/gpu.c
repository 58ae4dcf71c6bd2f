/* The part of kernels and buffers that is the same on every arch. */
#include <stdlib.h>

#include "gpu/arch.h"

static kpick_status find_arch(const kpick_device *device, const gpu_arch **arch)
{
    switch (device ? kpick_device_describe(device)->arch : KPICK_ARCH_CPU) {
    case KPICK_ARCH_VULKAN:
#ifdef WITH_VULKAN_HEADERS
        *arch = &gpu_vulkan;
        return KPICK_OK;
#else
        return gpu_error(KPICK_ERROR_ABSENT,
                         "this build has no vulkan kernels: the Vulkan headers were not found");
#endif
    case KPICK_ARCH_CUDA:
        *arch = &gpu_cuda;
        return KPICK_OK;
    case KPICK_ARCH_HIP:
        *arch = &gpu_hip;
        return KPICK_OK;
    default:
        return gpu_error(KPICK_ERROR_INVALID, "kernels and their buffers need a GPU device");
    }
}

kpick_status gpu_kernel_load(kpick_device *device, const gpu_source *source, gpu_kernel **out)
{
    *out = NULL;
    const gpu_arch *arch;
    kpick_status status = find_arch(device, &arch);
    if (status != KPICK_OK)
        return status;
    kpick_arch which = kpick_device_describe(device)->arch;
    const gpu_code *code = which == KPICK_ARCH_VULKAN ? &source->program->vulkan
                           : which == KPICK_ARCH_CUDA ? &source->program->cuda
                                                      : &source->program->hip;
    if (!code->images->target)
        return gpu_error(KPICK_ERROR_ABSENT, "this build has no %s kernels: %s",
                         kpick_arch_name(which), code->missing);

    gpu_kernel *kernel = calloc(1, arch->kernel_size);
    if (!kernel)
        return gpu_error(KPICK_ERROR_NO_MEMORY, "out of memory while loading a kernel");
    *kernel = (gpu_kernel){arch, device, source};
    status = arch->load(kernel, code->images);
    if (status == KPICK_OK)
        *out = kernel;
    else
        free(kernel);
    return status;
}

void gpu_kernel_free(gpu_kernel *kernel)
{
    if (kernel)
        kernel->arch->unload(kernel);
    free(kernel);
}

int gpu_launch(const gpu_kernel *kernel, void *stream, const uint32_t groups[3],
               const void *parameters, size_t size)
{
    return kernel->arch->launch(kernel, stream, groups, parameters, size);
}

kpick_status gpu_barrier(kpick_device *device, void *stream)
{
    const gpu_arch *arch;
    kpick_status status = find_arch(device, &arch);
    return status == KPICK_OK && arch->barrier ? arch->barrier(device, stream) : status;
}

kpick_status gpu_buffer_create(kpick_device *device, size_t bytes, gpu_buffer **out)
{
    *out = NULL;
    const gpu_arch *arch;
    kpick_status status = find_arch(device, &arch);
    if (status != KPICK_OK)
        return status;
    gpu_buffer *buffer = calloc(1, arch->buffer_size);
    if (!buffer)
        return gpu_error(KPICK_ERROR_NO_MEMORY, "out of memory while creating a buffer");
    /* No driver takes a size of 0. */
    *buffer = (gpu_buffer){arch, device, bytes ? bytes : 1, NULL};
    status = arch->allocate(buffer);
    if (status == KPICK_OK)
        *out = buffer;
    else
        free(buffer);
    return status;
}

void *gpu_buffer_address(const gpu_buffer *buffer)
{
    return buffer->address;
}

static kpick_status copy(const gpu_buffer *buffer, const void *from, void *to, size_t bytes)
{
    if (bytes > buffer->bytes)
        return gpu_error(KPICK_ERROR_INVALID, "cannot copy %zu bytes with a buffer of %zu", bytes,
                         buffer->bytes);
    kpick_status status = kpick_device_wait(buffer->device, NULL, 0);
    return status == KPICK_OK && bytes ? buffer->arch->copy(buffer, from, to, bytes) : status;
}

kpick_status gpu_buffer_write(gpu_buffer *buffer, const void *from, size_t bytes)
{
    return copy(buffer, from, NULL, bytes);
}

kpick_status gpu_buffer_read(const gpu_buffer *buffer, void *to, size_t bytes)
{
    return copy(buffer, NULL, to, bytes);
}

void gpu_buffer_free(gpu_buffer *buffer)
{
    if (buffer && gpu_drained(buffer->device))
        buffer->arch->release(buffer);
    free(buffer);
}
