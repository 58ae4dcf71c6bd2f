/* Four floats that move in one instruction. */
#ifndef KPICK_IMPLS_GPU_FLOAT4_CUH
#define KPICK_IMPLS_GPU_FLOAT4_CUH

#include "gpu/builtins.cuh"

typedef float float4 __attribute__((vector_size(16), may_alias));

DEVICE bool holds_float4(const float *address)
{
    return (uintptr_t)address % sizeof(float4) == 0;
}

#endif
