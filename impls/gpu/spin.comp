#version 450
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint values[]; };

layout(push_constant) uniform Parameters {
    uvec2 result;
    uint iterations, unused;
} p;

void main()
{
    uint x = gl_LocalInvocationID.x;
    // No compiler knows that `unused` is 0, so none can merge the steps.
    for (uint i = 0; i < p.iterations; i++)
        x = (x * 1664525u + 1013904223u) ^ p.unused;
    Words(p.result).values[gl_LocalInvocationID.x] = x;
}
