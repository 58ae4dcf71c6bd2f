/* Each thread takes LANES floats side by side: as one vector, where both arrays are aligned. */
#include "gpu/float4.cuh"
#include "saxpy/parameters.h"

template <uint32_t THREADS, uint32_t LANES> DEVICE void add_scaled(const saxpy_parameters &p)
{
    uint32_t first = (group_index() * THREADS + thread_index()) * LANES;
    if (LANES == 4 && first + LANES <= p.n && holds_float4(p.x) && holds_float4(p.y)) {
        *(float4 *)(p.y + first) += p.alpha * *(const float4 *)(p.x + first);
        return;
    }
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (first + lane < p.n)
            p.y[first + lane] += p.alpha * p.x[first + lane];
}

KERNEL(saxpy_reference, 64, saxpy_parameters)
{
    add_scaled<64, 1>(p);
}

KERNEL(saxpy_scalar_256, 256, saxpy_parameters)
{
    add_scaled<256, 1>(p);
}

KERNEL(saxpy_vector_128, 128, saxpy_parameters)
{
    add_scaled<128, 4>(p);
}
