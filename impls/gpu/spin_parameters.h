/* The argument of the spin kernel; see gpu.h. */
#ifndef KPICK_IMPLS_GPU_SPIN_PARAMETERS_H
#define KPICK_IMPLS_GPU_SPIN_PARAMETERS_H

#include <stdint.h>

enum { GPU_SPIN_THREADS = 64 };

typedef struct {
    uint32_t *out;
    uint32_t iterations; /* lavapipe silently stops at 65,535: use more groups there */
    uint32_t unused;     /* must be 0 */
} gpu_spin_parameters;

#endif
