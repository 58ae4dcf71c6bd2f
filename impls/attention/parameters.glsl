// As in parameters.h.
layout(push_constant) uniform Parameters {
    uvec2 q, k, v, o;
    uvec2 ldq, ldk, ldv, ldo;
    uint heads, queries, keys, head_size, causal;
    float scale;
} p;
