/* The least that the bundled kernels and kpick's own tools need of a GPU arch: load a kernel,
 * launch it, and hold some memory. It is private, and built on the public API alone. Everything is
 * thread safe, leaves the thread's current device as it was, and must be freed before its device.
 */
#ifndef KPICK_IMPLS_GPU_H
#define KPICK_IMPLS_GPU_H

#include <kpick/kpick.h>

#include "spin_parameters.h"

/* One kernel's code for each arch that was built. */
typedef struct gpu_source gpu_source;
typedef struct gpu_kernel gpu_kernel;

/* Failures leave their message for kpick_last_error. KPICK_ERROR_ABSENT: this build has no code
 * that the device can run. KPICK_ERROR_LIMIT: the kernel's groups are too large for it. */
kpick_status gpu_kernel_load(kpick_device *device, const gpu_source *source, gpu_kernel **out);

/* Accepts NULL. Waits up to a second for the device's own stream, and leaks what may be in use. */
void gpu_kernel_free(gpu_kernel *kernel);

/* For an impl's run: queues the kernel on launch->stream, and gives the driver's code. The
 * parameters are the kernel's one argument, or its push constants; at most 128 bytes. */
int gpu_launch(const gpu_kernel *kernel, void *stream, const uint32_t groups[3],
               const void *parameters, size_t size);

/* Between two launches on a stream: the second sees what the first wrote. */
kpick_status gpu_barrier(kpick_device *device, void *stream);

typedef struct gpu_buffer gpu_buffer;

kpick_status gpu_buffer_create(kpick_device *device, size_t bytes, gpu_buffer **out);

/* What a kernel, or a bundled op's args, takes as a pointer. */
void *gpu_buffer_address(const gpu_buffer *buffer);

/* Both first wait for the device's own stream, and return when the copy is done. */
kpick_status gpu_buffer_write(gpu_buffer *buffer, const void *from, size_t bytes);
kpick_status gpu_buffer_read(const gpu_buffer *buffer, void *to, size_t bytes);

/* As gpu_kernel_free. Work on other streams is yours to wait for. */
void gpu_buffer_free(gpu_buffer *buffer);

/* A kernel of adjustable cost, for the stress test. Each of the GPU_SPIN_THREADS threads of a group
 * starts from x = its index in the group, repeats x = x * 1664525 + 1013904223 (unsigned, 32 bits;
 * kept from being folded) `iterations` times, and stores x in out[its index in the group]. */
extern const gpu_source gpu_spin_source;

#endif
