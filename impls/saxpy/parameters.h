/* The argument of saxpy's kernels. The GLSL repeats it. */
#ifndef KPICK_IMPLS_SAXPY_PARAMETERS_H
#define KPICK_IMPLS_SAXPY_PARAMETERS_H

#include <stdint.h>

typedef struct {
    const float *x;
    float *y;
    uint32_t n;
    float alpha;
} saxpy_parameters;

#endif
