/* Racing HIP kernels on the application's own device and streams. kpick opens the runtime (ROCm 5
 * or later) at run time, so this header needs no HIP header: a stream is passed as a void pointer.
 *
 * An impl gets a hipStream_t as launch->stream, with the device current. It queues its work there,
 * and returns its launch's status: before ROCm 7, kpick's own calls clear hipGetLastError.
 *
 * kpick uses the libamdhip64 that is already loaded, else the newest that it finds. On a device
 * with under about 40 MiB free, a sample includes its launch. */
#ifndef KPICK_HIP_H
#define KPICK_HIP_H

#include <kpick/kpick.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t struct_size;
    int64_t device; /* its ordinal, as for hipSetDevice */
    void *stream; /* hipStream_t of that device, for calls that name none. NULL: the null stream */
} kpick_hip_handles;

/* From any thread. NULL handles: this thread's current device. The stream stays yours, and must
 * outlive the device and its ops. You own *out; see kpick_device_close. */
KPICK_API kpick_status kpick_hip_adopt(const kpick_hip_handles *handles, kpick_device **out);

/* Fills *out, up to its struct_size, with what an adopted or opened device uses. Any thread. */
KPICK_API kpick_status kpick_hip_handles_of(const kpick_device *device, kpick_hip_handles *out);

#ifdef __cplusplus
}
#endif

#endif
