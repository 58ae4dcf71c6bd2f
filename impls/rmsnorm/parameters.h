/* The argument of rmsnorm's kernels. parameters.glsl repeats it.
 *
 * The kernels have no doubles. A row whose mean square, with epsilon, leaves the range in which a
 * float is accurate is summed again, scaled by a power of two that brings it back. */
#ifndef KPICK_IMPLS_RMSNORM_PARAMETERS_H
#define KPICK_IMPLS_RMSNORM_PARAMETERS_H

#include <stdint.h>

#define RMSNORM_HUGE 0x1p100F
#define RMSNORM_SCALE_DOWN 0x1p-84F
#define RMSNORM_TINY 0x1p-90F
#define RMSNORM_SCALE_UP 0x1p90F

typedef struct {
    const float *x, *weight;
    float *y;
    uint64_t ldx, ldy;
    uint32_t rows, width;
    float epsilon, epsilon_down, epsilon_up; /* times the square of each scale */
    uint32_t unused;
} rmsnorm_parameters;

#endif
