#include "gpu/builtins.cuh"
#include "gpu/spin_parameters.h"

KERNEL(spin, GPU_SPIN_THREADS, gpu_spin_parameters)
{
    uint32_t x = thread_index();
    /* No compiler knows that `unused` is 0, so none can merge the steps. */
    for (uint32_t i = 0; i < p.iterations; i++)
        x = (x * 1664525U + 1013904223U) ^ p.unused;
    p.out[thread_index()] = x;
}
