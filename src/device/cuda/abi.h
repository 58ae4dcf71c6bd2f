/* What kpick assumes of cuda.h, which tests check against it. Whoever expands a list defines the
 * cuda_... types. */
#ifndef KPICK_DEVICE_CUDA_ABI_H
#define KPICK_DEVICE_CUDA_ABI_H

/* X(name, exported name, parameters). Each returns a CUresult. Where the two names differ, the bare
 * one is exported too, with an older meaning. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, cuInit, (unsigned))                                                                  \
    X(cuDriverGetVersion, cuDriverGetVersion, (int *))                                             \
    X(cuGetErrorName, cuGetErrorName, (cuda_result, const char **))                                \
    X(cuDeviceGetCount, cuDeviceGetCount, (int *))                                                 \
    X(cuDeviceGet, cuDeviceGet, (int *, int))                                                      \
    X(cuDeviceGetName, cuDeviceGetName, (char *, int, int))                                        \
    X(cuDeviceGetAttribute, cuDeviceGetAttribute, (int *, cuda_attribute, int))                    \
    X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (cuda_context *, int))                   \
    X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (int))                              \
    X(cuCtxGetCurrent, cuCtxGetCurrent, (cuda_context *))                                          \
    X(cuCtxGetDevice, cuCtxGetDevice, (int *))                                                     \
    X(cuCtxPushCurrent, cuCtxPushCurrent_v2, (cuda_context))                                       \
    X(cuCtxPopCurrent, cuCtxPopCurrent_v2, (cuda_context *))                                       \
    X(cuStreamCreate, cuStreamCreate, (cuda_stream *, unsigned))                                   \
    X(cuStreamDestroy, cuStreamDestroy_v2, (cuda_stream))                                          \
    X(cuStreamGetCtx, cuStreamGetCtx, (cuda_stream, cuda_context *))                               \
    X(cuStreamIsCapturing, cuStreamIsCapturing, (cuda_stream, cuda_capture_status *))              \
    X(cuThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (cuda_capture_mode *)) \
    X(cuEventCreate, cuEventCreate, (cuda_event *, unsigned))                                      \
    X(cuEventRecord, cuEventRecord, (cuda_event, cuda_stream))                                     \
    X(cuEventQuery, cuEventQuery, (cuda_event))                                                    \
    X(cuEventDestroy, cuEventDestroy_v2, (cuda_event))                                             \
    X(cuModuleLoadData, cuModuleLoadData, (cuda_module *, const void *))                           \
    X(cuModuleUnload, cuModuleUnload, (cuda_module))                                               \
    X(cuModuleGetFunction, cuModuleGetFunction, (cuda_function *, cuda_module, const char *))      \
    X(cuLaunchKernel, cuLaunchKernel,                                                              \
      (cuda_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,        \
       cuda_stream, void **, void **))                                                             \
    X(cuMemAlloc, cuMemAlloc_v2, (unsigned long long *, size_t))                                   \
    X(cuMemFree, cuMemFree_v2, (unsigned long long))                                               \
    X(cuMemsetD8Async, cuMemsetD8Async, (unsigned long long, unsigned char, size_t, cuda_stream))

/* The same, where the bare name has the same parameters and serves drivers before 12.8. */
#define CUDA_FUNCTIONS_WITH_FALLBACK(X)                                                            \
    X(cuEventElapsedTime, cuEventElapsedTime_v2, (float *, cuda_event, cuda_event))

/* X(name, value). After one of these the context is of no more use. */
#define CUDA_STICKY_CODES(X)                                                                       \
    X(CUDA_ERROR_DEINITIALIZED, 4)                                                                 \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                           \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                                                        \
    X(CUDA_ERROR_CONTAINED, 226)                                                                   \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                                                        \
    X(CUDA_ERROR_ASSERT, 710)                                                                      \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                        \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)                                                         \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                                                       \
    X(CUDA_ERROR_INVALID_PC, 718)                                                                  \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                                                          \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810)                                                       \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)

enum { CUDA_STUB_LIBRARY = 34 };

enum {
    CUDA_MULTIPROCESSORS = 16,
    CUDA_L2_BYTES = 38,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
};

/* Handles up to this one stand for a stream of whichever context is current. */
enum { CUDA_LAST_SPECIAL_STREAM = 2 };

#endif
