/* A group for each row. With 4 LANES, an aligned row moves as vectors up to its last few floats. */
#include "gpu/float4.cuh"
#include "rmsnorm/parameters.h"

/* Through shared memory alone, so that the width of a warp does not matter. */
template <uint32_t THREADS> DEVICE float group_sum(float term)
{
    SHARED float sums[THREADS];
    uint32_t thread = thread_index();
    sums[thread] = term;
    barrier();
    for (uint32_t step = THREADS / 2; step > 0; step /= 2) {
        if (thread < step)
            sums[thread] += sums[thread + step];
        barrier();
    }
    float sum = sums[0];
    barrier(); /* before the next sum overwrites it */
    return sum;
}

template <uint32_t THREADS>
DEVICE float mean_square(const float *x, uint32_t vectors, uint32_t width, float scale)
{
    float sum = 0;
    for (uint32_t i = thread_index(); i < vectors; i += THREADS) {
        float4 scaled = ((const float4 *)x)[i] * scale, squares = scaled * scaled;
        sum += (squares[0] + squares[1]) + (squares[2] + squares[3]);
    }
    for (uint32_t i = vectors * 4 + thread_index(); i < width; i += THREADS) {
        float scaled = x[i] * scale;
        sum += scaled * scaled;
    }
    return group_sum<THREADS>(sum) / (float)width;
}

template <uint32_t THREADS, uint32_t LANES> DEVICE void normalize(const rmsnorm_parameters &p)
{
    uint32_t row = group_index();
    if (row >= p.rows)
        return;
    const float *x = p.x + row * p.ldx;
    float *y = p.y + row * p.ldy;
    bool is_aligned = holds_float4(x) && holds_float4(y) && holds_float4(p.weight);
    uint32_t vectors = LANES == 4 && is_aligned ? p.width / 4 : 0;

    float scale = 1, square = mean_square<THREADS>(x, vectors, p.width, scale) + p.epsilon;
    bool is_huge = square > RMSNORM_HUGE;
    if (is_huge || square < RMSNORM_TINY) {
        scale = is_huge ? RMSNORM_SCALE_DOWN : RMSNORM_SCALE_UP;
        square = mean_square<THREADS>(x, vectors, p.width, scale) +
                 (is_huge ? p.epsilon_down : p.epsilon_up);
    }
    float inverse = 1 / __builtin_sqrtf(square);
    for (uint32_t i = thread_index(); i < vectors; i += THREADS)
        ((float4 *)y)[i] = ((const float4 *)x)[i] * scale * inverse * ((const float4 *)p.weight)[i];
    for (uint32_t i = vectors * 4 + thread_index(); i < p.width; i += THREADS)
        y[i] = x[i] * scale * inverse * p.weight[i];
}

KERNEL(rmsnorm_scalar_64, 64, rmsnorm_parameters)
{
    normalize<64, 1>(p);
}

KERNEL(rmsnorm_scalar_256, 256, rmsnorm_parameters)
{
    normalize<256, 1>(p);
}

KERNEL(rmsnorm_vector_128, 128, rmsnorm_parameters)
{
    normalize<128, 4>(p);
}
