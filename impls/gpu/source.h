/* The compiled kernels that the library holds. */
#ifndef KPICK_IMPLS_GPU_SOURCE_H
#define KPICK_IMPLS_GPU_SOURCE_H

#include "gpu/gpu.h"

typedef struct {
    const char *target; /* NULL ends a list */
    const void *bytes;  /* aligned to 64, and followed by a zero byte */
    size_t size;
} gpu_image;

typedef struct {
    const gpu_image *images;
    const char *missing; /* why the list is empty, or "" */
    const char *source;  /* HIP's, preprocessed; else NULL */
} gpu_code;

/* impls/FOLDER/NAME.comp and NAME.cu become FOLDER_NAME_program; see `embed`. */
typedef struct {
    gpu_code vulkan, cuda, hip;
} gpu_program;

/* Groups have one dimension. Vulkan gets `threads` and `variant` as specialization constants 0 and
 * 1; for CUDA and HIP both are compiled into the entry point. */
struct gpu_source {
    const gpu_program *program;
    const char *entry;
    uint32_t threads;
    uint32_t variant;
};

#endif
