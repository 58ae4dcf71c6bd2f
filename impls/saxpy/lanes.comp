#version 450
// Each thread takes LANES floats side by side: as one vector, where both arrays are aligned.
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"

layout(constant_id = 1) const uint LANES = 1;

layout(push_constant) uniform Parameters {
    uvec2 x, y;
    uint n;
    float alpha;
} p;

void main()
{
    uint first = (group_index() * THREADS + gl_LocalInvocationID.x) * LANES;
    if (LANES == 4 && first + LANES <= p.n && holds_float4(p.x) && holds_float4(p.y)) {
        Float4 y = Float4(element(p.y, first));
        y.value = y.value + p.alpha * Float4(element(p.x, first)).value;
        return;
    }
    for (uint lane = 0; lane < LANES; lane++)
        if (first + lane < p.n)
            store(p.y, first + lane, load(p.y, first + lane) + p.alpha * load(p.x, first + lane));
}
