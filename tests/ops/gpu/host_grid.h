/* Runs the CUDA and HIP source on the host: a real thread for each thread of a group, so that
 * barriers are real and ThreadSanitizer notices a missing one. */
#ifndef KPICK_TESTS_OPS_GPU_HOST_GRID_H
#define KPICK_TESTS_OPS_GPU_HOST_GRID_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t threads;
    size_t parameter_size;
    void (*body)(const void *parameters);
} host_kernel;

/* Each kernel adds itself before main. */
void host_kernel_add(host_kernel kernel);

/* NULL past the last. */
host_kernel *host_kernel_at(size_t index);

/* One grid at a time. */
void host_grid_run(const host_kernel *kernel, uint32_t groups, const void *parameters);

uint32_t host_thread_index(void);
uint32_t host_group_index(void);
void host_barrier(void);

#endif
