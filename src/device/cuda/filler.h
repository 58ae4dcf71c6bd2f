/* A kernel that keeps a stream busy for a given time, and touches no memory. */
#ifndef KPICK_DEVICE_CUDA_FILLER_H
#define KPICK_DEVICE_CUDA_FILLER_H

#include "device/cuda/driver.h"

typedef struct {
    cuda_module module;
    cuda_function function; /* NULL if the driver would not compile it */
} cuda_filler;

/* All three need the context current. */
cuda_filler cuda_filler_load(void);
void cuda_filler_unload(const cuda_filler *filler);
int cuda_filler_launch(const cuda_filler *filler, cuda_stream stream, uint64_t length_ns);

#endif
