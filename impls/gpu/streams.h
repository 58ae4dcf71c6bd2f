/* Whether a CUDA or HIP kernel was ever launched on a stream other than its device's own. Such a
 * stream may be gone, or hung, by the time that the kernel is freed, so nothing can wait for it,
 * and the module is left to the driver. */
#ifndef KPICK_IMPLS_GPU_STREAMS_H
#define KPICK_IMPLS_GPU_STREAMS_H

#include <stdatomic.h>

#include "gpu/arch.h"

typedef struct {
    void *own;
    atomic_bool flag;
    atomic_bool *used_another; /* points to the flag, which launches set through a const kernel */
} gpu_streams;

static inline void gpu_streams_init(gpu_streams *streams, void *own)
{
    streams->own = own;
    streams->used_another = &streams->flag;
}

static inline void gpu_streams_note(const gpu_streams *streams, const void *stream)
{
    /* Read first, so that locked-in calls write no shared memory. */
    if (stream != streams->own && !*streams->used_another)
        *streams->used_another = true;
}

static inline bool gpu_streams_drained(const gpu_streams *streams, kpick_device *device)
{
    return !*streams->used_another && gpu_drained(device);
}

#endif
