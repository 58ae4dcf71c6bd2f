/* A thread for each row. */
#include "gpu/builtins.cuh"
#include "rmsnorm/parameters.h"

constexpr uint32_t THREADS = 64;

/* Compensated, since a long sum of squares drifts. The compensation of an infinite sum is NaN. */
DEVICE float mean_square(const float *x, uint32_t width, float scale)
{
    float sum = 0, excess = 0;
    for (uint32_t i = 0; i < width; i++) {
        float scaled = x[i] * scale, term = scaled * scaled - excess, next = sum + term;
        excess = next < __builtin_inff() ? next - sum - term : 0;
        sum = next;
    }
    return sum / (float)width;
}

KERNEL(rmsnorm_reference, THREADS, rmsnorm_parameters)
{
    uint32_t row = group_index() * THREADS + thread_index();
    if (row >= p.rows)
        return;
    const float *x = p.x + row * p.ldx;
    float *y = p.y + row * p.ldy;
    float scale = 1, square = mean_square(x, p.width, scale) + p.epsilon;
    bool is_huge = square > RMSNORM_HUGE;
    if (is_huge || square < RMSNORM_TINY) {
        scale = is_huge ? RMSNORM_SCALE_DOWN : RMSNORM_SCALE_UP;
        square = mean_square(x, p.width, scale) + (is_huge ? p.epsilon_down : p.epsilon_up);
    }
    float inverse = 1 / __builtin_sqrtf(square);
    for (uint32_t i = 0; i < p.width; i++)
        y[i] = x[i] * scale * inverse * p.weight[i];
}
