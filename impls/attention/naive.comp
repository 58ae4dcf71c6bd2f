#version 450
// A thread for each query of each head, which takes one key at a time.
// `precise` keeps a score rounded, so that the highest one less itself is 0.
#extension GL_GOOGLE_include_directive : require
#include "attention/softmax.glsl"

void main()
{
    uint per_head = (p.queries + THREADS - 1) / THREADS, head = group_index() / per_head;
    uint query = group_index() % per_head * THREADS + gl_LocalInvocationID.x;
    if (head >= p.heads || query >= p.queries)
        return;
    uvec2 q = head_row(p.q, p.ldq, query, head), o = head_row(p.o, p.ldo, query, head);
    for (uint i = 0; i < p.head_size; i++)
        store(o, i, 0);

    float highest = LOWEST, total = 0;
    uint keys = keys_seen(query);
    for (uint key = 0; key < keys; key++) {
        uvec2 k = head_row(p.k, p.ldk, key, head), v = head_row(p.v, p.ldv, key, head);
        precise float score = 0;
        for (uint i = 0; i < p.head_size; i++)
            score += load(q, i) * load(k, i);
        score *= p.scale;
        float next = max(highest, score), weight = WEIGHT(score, next);
        total = total * WEIGHT(highest, next) + weight;
        highest = next;
        for (uint i = 0; i < p.head_size; i++) {
            float mean = load(o, i);
            store(o, i, mean + (load(v, i) - mean) * (weight / total));
        }
    }
}
