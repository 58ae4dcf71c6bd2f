/* Racing CUDA kernels in the application's own context and streams. kpick opens the driver at run
 * time, so this header needs no CUDA header: handles are passed as void pointers.
 *
 * An impl gets a CUstream (or cudaStream_t) as launch->stream, with the device's context current.
 * It queues its work there, and returns its launch's status. */
#ifndef KPICK_CUDA_H
#define KPICK_CUDA_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t struct_size;
    void *context; /* CUcontext. NULL: the stream's, or else this thread's current one */
    void *stream;  /* CUstream, for calls that name none. NULL: the legacy default stream */
} kpick_cuda_handles;

/* From any thread. handles may be NULL. They stay yours, and must outlive the device and its ops.
 * You own *out; see kpick_device_close. */
KPICK_API kpick_status kpick_cuda_adopt(const kpick_cuda_handles *handles, kpick_device **out);

/* Fills *out, up to its struct_size, with what an adopted or opened device uses. Any thread. */
KPICK_API kpick_status kpick_cuda_handles_of(const kpick_device *device, kpick_cuda_handles *out);

#ifdef __cplusplus
}
#endif

#endif
