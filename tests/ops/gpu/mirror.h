/* A matrix's copy on a device, between guard words, and as aligned as the original. */
#ifndef KPICK_TESTS_OPS_GPU_MIRROR_H
#define KPICK_TESTS_OPS_GPU_MIRROR_H

#include "gpu/gpu.h"
#include "ops/matrix.h"

typedef struct {
    float *values; /* the device's; NULL for a matrix with no elements */
    gpu_buffer *buffer;
    const matrix *original;
} mirror;

/* Not for LAYOUT_ROWS_GUARDED. */
mirror mirror_create(kpick_device *device, const matrix *original);

/* Copies the rows, and what lies between them, back to the original, and frees the mirror. Fails
 * the test if a guard word has changed. */
void mirror_fetch(const mirror *copy);

#endif
