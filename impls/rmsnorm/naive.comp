#version 450
// A thread for each row. `precise` keeps the compiler from regrouping the scale or the sum.
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"
#include "rmsnorm/parameters.glsl"

// Compensated, since a long sum of squares drifts. The compensation of an infinite sum is NaN.
float mean_square(uvec2 x, float scale)
{
    precise float sum = 0, excess = 0;
    for (uint i = 0; i < p.width; i++) {
        precise float scaled = load(x, i) * scale;
        precise float term = scaled * scaled - excess, next = sum + term;
        excess = isinf(next) ? 0 : next - sum - term;
        sum = next;
    }
    return sum / float(p.width);
}

void main()
{
    uint row = group_index() * THREADS + gl_LocalInvocationID.x;
    if (row >= p.rows)
        return;
    uvec2 x = row_of(p.x, p.ldx, row), y = row_of(p.y, p.ldy, row);
    float scale = 1, square = mean_square(x, scale) + p.epsilon;
    bool is_huge = square > HUGE;
    if (is_huge || square < TINY) {
        scale = is_huge ? SCALE_DOWN : SCALE_UP;
        square = mean_square(x, scale) + (is_huge ? p.epsilon_down : p.epsilon_up);
    }
    float inverse_root = inversesqrt(square);
    for (uint i = 0; i < p.width; i++) {
        precise float value = load(x, i) * scale * inverse_root * load(p.weight, i);
        store(y, i, value);
    }
}
