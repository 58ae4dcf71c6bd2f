/* The argument of sgemm's kernels. parameters.glsl repeats it. */
#ifndef KPICK_IMPLS_SGEMM_PARAMETERS_H
#define KPICK_IMPLS_SGEMM_PARAMETERS_H

#include <stdint.h>

typedef struct {
    const float *a, *b;
    float *c;
    uint64_t lda, ldb, ldc;
    uint32_t m, n, k, accumulate;
} sgemm_parameters;

#endif
