/* What gpu.c needs of each arch. */
#ifndef KPICK_IMPLS_GPU_ARCH_H
#define KPICK_IMPLS_GPU_ARCH_H

#include "gpu/source.h"

typedef struct gpu_arch gpu_arch;

/* An arch's own structs start with these. */
struct gpu_kernel {
    const gpu_arch *arch;
    kpick_device *device;
    const gpu_source *source;
};

struct gpu_buffer {
    const gpu_arch *arch;
    kpick_device *device;
    size_t bytes;
    void *address;
};

/* `load` and `allocate` get a zeroed struct with its start filled in, and hold nothing after a
 * failure. `release` and `copy`, of at least one byte, come once the device's own stream has
 * drained; `unload` must see to that itself. */
struct gpu_arch {
    size_t kernel_size, buffer_size;
    kpick_status (*load)(gpu_kernel *kernel, const gpu_image *images);
    void (*unload)(gpu_kernel *kernel);
    int (*launch)(const gpu_kernel *kernel, void *stream, const uint32_t groups[3],
                  const void *parameters, size_t size);
    kpick_status (*allocate)(gpu_buffer *buffer);
    void (*release)(gpu_buffer *buffer);
    /* Into the buffer if `from` is not NULL, else out of it. */
    kpick_status (*copy)(const gpu_buffer *buffer, const void *from, void *to, size_t bytes);
    /* NULL where a stream runs its launches in order. */
    kpick_status (*barrier)(kpick_device *device, void *stream);
};

extern const gpu_arch gpu_vulkan, gpu_cuda, gpu_hip;

void gpu_record_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records the message and gives the status. A macro, so that the analyzer sees which. */
#define gpu_error(status, ...) (gpu_record_error(__VA_ARGS__), (kpick_status)(status))

/* Looks functions up one after another, and remembers one that the driver lacks. */
typedef struct {
    kpick_device *device;
    const char *lacking;
} gpu_finder;

kpick_function gpu_find(gpu_finder *finder, const char *name);
#define GPU_FIND(finder, pointer, name) ((pointer) = (__typeof__(pointer))gpu_find(finder, name))

static inline kpick_status gpu_found_all(const gpu_finder *finder)
{
    return finder->lacking ? gpu_error(KPICK_ERROR_ABSENT, "the driver lacks %s", finder->lacking)
                           : KPICK_OK;
}

/* Whether the device's own stream has drained, within a short wait. What unfinished work may use is
 * leaked, because freeing it would either pull it from under that work or block inside the driver.
 */
bool gpu_drained(kpick_device *device);

#endif
