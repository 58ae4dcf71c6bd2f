/* The HIP runtime, opened on first use. */
#ifndef KPICK_DEVICE_HIP_DRIVER_H
#define KPICK_DEVICE_HIP_DRIVER_H

#include "device/hip/abi.h"
#include "device/streams/driver.h"

typedef void *hip_stream, *hip_event;
typedef int hip_result, hip_attribute, hip_capture_status, hip_capture_mode;

typedef struct {
    stream_driver driver;
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define MEMBER(result, name, parameters) result(*name) parameters;
    HIP_FUNCTIONS(MEMBER)
#undef MEMBER
} hip_api;

/* To be read only after hip_count has succeeded. */
extern hip_api hip;

/* Takes a call's code and gives it back. The runtime keeps a failure for the application's next
 * hipGetLastError, so every call that can fail passes through this. */
int hip_tidy(int code);

#endif
