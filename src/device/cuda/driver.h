/* The CUDA driver, opened on first use. */
#ifndef KPICK_DEVICE_CUDA_DRIVER_H
#define KPICK_DEVICE_CUDA_DRIVER_H

#include "device/cuda/abi.h"
#include "device/streams/driver.h"

typedef void *cuda_context, *cuda_stream, *cuda_event, *cuda_module, *cuda_function;
typedef int cuda_result, cuda_attribute, cuda_capture_status, cuda_capture_mode;

typedef struct {
    stream_driver driver;
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define MEMBER(name, exported, parameters) cuda_result(*name) parameters;
    CUDA_FUNCTIONS(MEMBER)
    CUDA_FUNCTIONS_WITH_FALLBACK(MEMBER)
#undef MEMBER
} cuda_api;

/* To be read only after cuda_count has succeeded. */
extern cuda_api cuda;

#endif
