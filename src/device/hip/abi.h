/* What kpick assumes of hip_runtime_api.h, which tests check against it. Whoever expands a list
 * defines the hip_... types. Nothing here changed between ROCm 5 and 7, as the device properties
 * did. */
#ifndef KPICK_DEVICE_HIP_ABI_H
#define KPICK_DEVICE_HIP_ABI_H

/* X(result, name, parameters) */
#define HIP_FUNCTIONS(X)                                                                           \
    X(hip_result, hipRuntimeGetVersion, (int *))                                                   \
    X(const char *, hipGetErrorName, (hip_result))                                                 \
    X(hip_result, hipGetLastError, (void))                                                         \
    X(hip_result, hipGetDeviceCount, (int *))                                                      \
    X(hip_result, hipGetDevice, (int *))                                                           \
    X(hip_result, hipSetDevice, (int))                                                             \
    X(hip_result, hipDeviceGetName, (char *, int, int))                                            \
    X(hip_result, hipDeviceGetAttribute, (int *, hip_attribute, int))                              \
    X(hip_result, hipStreamCreateWithFlags, (hip_stream *, unsigned))                              \
    X(hip_result, hipStreamDestroy, (hip_stream))                                                  \
    X(hip_result, hipStreamIsCapturing, (hip_stream, hip_capture_status *))                        \
    X(hip_result, hipThreadExchangeStreamCaptureMode, (hip_capture_mode *))                        \
    X(hip_result, hipEventCreateWithFlags, (hip_event *, unsigned))                                \
    X(hip_result, hipEventRecord, (hip_event, hip_stream))                                         \
    X(hip_result, hipEventQuery, (hip_event))                                                      \
    X(hip_result, hipEventElapsedTime, (float *, hip_event, hip_event))                            \
    X(hip_result, hipEventDestroy, (hip_event))                                                    \
    X(hip_result, hipMalloc, (void **, size_t))                                                    \
    X(hip_result, hipFree, (void *))                                                               \
    X(hip_result, hipMemsetAsync, (void *, int, size_t, hip_stream))

/* X(name, value). After one of these the device is of no more use. */
#define HIP_STICKY_CODES(X)                                                                        \
    X(hipErrorDeinitialized, 4)                                                                    \
    X(hipErrorECCNotCorrectable, 214)                                                              \
    X(hipErrorIllegalAddress, 700)                                                                 \
    X(hipErrorLaunchTimeOut, 702)                                                                  \
    X(hipErrorAssert, 710)                                                                         \
    X(hipErrorLaunchFailure, 719)

enum {
    HIP_CAPABILITY_MAJOR = 23,
    HIP_CAPABILITY_MINOR = 61,
    HIP_MULTIPROCESSORS = 63,
};

/* A version is the sum of its major, minor and patch numbers times these, and 1. */
enum { HIP_MAJOR_UNIT = 10000000, HIP_MINOR_UNIT = 100000 };

enum { HIP_EVENT_NO_SYSTEM_FENCE = 0x20000000 }; /* from 5.6 */

#endif
