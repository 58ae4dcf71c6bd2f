/* A thread for each query of each head, which takes one key at a time. */
#include "attention/softmax.cuh"

constexpr uint32_t THREADS = 64;

KERNEL(attention_reference, THREADS, attention_parameters)
{
    uint32_t per_head = (p.queries + THREADS - 1) / THREADS, head = group_index() / per_head;
    uint32_t query = group_index() % per_head * THREADS + thread_index();
    if (head >= p.heads || query >= p.queries)
        return;
    uint64_t column = (uint64_t)head * p.head_size;
    const float *q = p.q + query * p.ldq + column;
    float *o = p.o + query * p.ldo + column;
    for (uint32_t i = 0; i < p.head_size; i++)
        o[i] = 0;

    float highest = LOWEST, total = 0;
    uint32_t keys = keys_seen(p, query);
    for (uint32_t key = 0; key < keys; key++) {
        const float *k = p.k + key * p.ldk + column, *v = p.v + key * p.ldv + column;
        float score = 0;
        for (uint32_t i = 0; i < p.head_size; i++)
            score += q[i] * k[i];
        score *= p.scale;
        /* The comparison keeps the product rounded, where a fused subtraction would not. */
        float next = score > highest ? score : highest;
        float weight = score < next ? weight_of(score, next) : 1;
        total = total * weight_of(highest, next) + weight;
        highest = next;
        for (uint32_t i = 0; i < p.head_size; i++)
            o[i] += (v[i] - o[i]) * (weight / total);
    }
}
