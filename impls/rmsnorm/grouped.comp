#version 450
// A group for each row. With 4 LANES, an aligned row moves as vectors up to its last few floats.
// `precise` keeps the compiler from regrouping the scale.
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"
#include "rmsnorm/parameters.glsl"

layout(constant_id = 1) const uint LANES = 1;

shared float sums[THREADS];

// Through shared memory alone, so that the size of a subgroup does not matter.
float group_sum(float term)
{
    uint thread = gl_LocalInvocationID.x;
    sums[thread] = term;
    barrier();
    for (uint stride = THREADS / 2; stride > 0; stride /= 2) {
        if (thread < stride)
            sums[thread] += sums[thread + stride];
        barrier();
    }
    float sum = sums[0];
    barrier(); // before the next sum overwrites it
    return sum;
}

vec4 load_vector(uvec2 floats, uint vector)
{
    return Float4(element(floats, vector * 4)).value;
}

float mean_square(uvec2 x, uint vectors, float scale)
{
    float sum = 0;
    for (uint i = gl_LocalInvocationID.x; i < vectors; i += THREADS) {
        precise vec4 scaled = load_vector(x, i) * scale;
        sum += dot(scaled, scaled);
    }
    for (uint i = vectors * 4 + gl_LocalInvocationID.x; i < p.width; i += THREADS) {
        precise float scaled = load(x, i) * scale;
        sum += scaled * scaled;
    }
    return group_sum(sum) / float(p.width);
}

void main()
{
    uint row = group_index();
    if (row >= p.rows)
        return;
    uvec2 x = row_of(p.x, p.ldx, row), y = row_of(p.y, p.ldy, row);
    bool is_aligned = holds_float4(x) && holds_float4(y) && holds_float4(p.weight);
    uint vectors = LANES == 4 && is_aligned ? p.width / 4 : 0;

    float scale = 1, square = mean_square(x, vectors, scale) + p.epsilon;
    bool is_huge = square > HUGE;
    if (is_huge || square < TINY) {
        scale = is_huge ? SCALE_DOWN : SCALE_UP;
        square = mean_square(x, vectors, scale) + (is_huge ? p.epsilon_down : p.epsilon_up);
    }
    float inverse_root = inversesqrt(square);
    for (uint i = gl_LocalInvocationID.x; i < vectors; i += THREADS) {
        precise vec4 value = load_vector(x, i) * scale * inverse_root * load_vector(p.weight, i);
        Float4(element(y, i * 4)).value = value;
    }
    for (uint i = vectors * 4 + gl_LocalInvocationID.x; i < p.width; i += THREADS) {
        precise float value = load(x, i) * scale * inverse_root * load(p.weight, i);
        store(y, i, value);
    }
}
