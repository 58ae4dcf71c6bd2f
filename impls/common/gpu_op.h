/* Describes a bundled op's kernels as constant data, and registers them on a device. */
#ifndef KPICK_IMPLS_GPU_OP_H
#define KPICK_IMPLS_GPU_OP_H

#include "gpu/source.h"

/* What a kernel does for a shape. */
typedef struct {
    uint64_t groups;
    uint64_t loop_tests; /* at most, in one thread: each loop's iterations, and 1 for its exit */
} gpu_work;

typedef struct {
    const char *name;
    const char *version; /* raise it with any change of speed, so that cached decisions go */
    gpu_source source;
    /* No size is negative or past INT32_MAX. */
    gpu_work (*work)(const gpu_source *source, const int64_t *shape);
    bool is_default; /* it and `reference` keep to 128 threads, which every device has */
} gpu_impl;

typedef struct {
    const char *name;
    size_t rank;
    const char *shape_names;
    kpick_status (*create_on_cpu)(kpick_context *context, kpick_op **out);
    int (*run)(void *args, const kpick_launch *launch); /* checks args, and calls gpu_op_launch */
    const gpu_impl *impls;                              /* a NULL name ends them */
} gpu_op;

extern const gpu_op sgemm_on_gpu, rmsnorm_on_gpu, saxpy_on_gpu, attention_on_gpu;

/* Impls whose groups are too large for the device are left out. */
kpick_status gpu_op_create(kpick_context *context, kpick_device *device, const gpu_op *op,
                           kpick_op **out);

/* Launches the running impl's kernel, unless the shape gives it no work. The grid may hold a few
 * more groups than were asked for. */
int gpu_op_launch(const kpick_launch *launch, const void *parameters, size_t size);

static inline uint64_t parts_of(int64_t size, uint32_t part)
{
    return ((uint64_t)size + part - 1) / part;
}

#endif
