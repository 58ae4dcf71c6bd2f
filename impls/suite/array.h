/* An array of seeded floats, in the memory of the host or of a GPU. */
#ifndef KPICK_IMPLS_SUITE_ARRAY_H
#define KPICK_IMPLS_SUITE_ARRAY_H

#include "gpu/gpu.h"

typedef struct seeded_array {
    float *address; /* what an op's args take */
    kpick_device *gpu;
    gpu_buffer *buffer;
    struct seeded_array *next;
} seeded_array;

/* The values are of either sign, and between 0.25 and 1 in size, so that each term of a sum counts.
 * gpu is NULL for the host. *array starts zeroed and must not move. Free it even on failure. */
kpick_status seeded_array_make(seeded_array *array, kpick_device *gpu, size_t floats,
                               uint32_t seed);
void seeded_array_free(seeded_array *array);

bool seeded_array_is_at(const kpick_device *gpu, const void *address);

/* A kpick_check's copy hook for seeded arrays alone. Its user is the GPU, and its code a status. */
int seeded_array_copy(void *to, const void *from, size_t bytes, bool to_array, void *gpu);

#endif
