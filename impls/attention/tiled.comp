#version 450
// A group takes four queries of a head, with an online softmax over tiles of THREADS keys. A thread
// scores one key of a tile, and then sums its own columns of the values. The output rows hold the
// mean so far, so any head size fits. Threads meet in shared memory alone, whatever a subgroup's size.
#extension GL_GOOGLE_include_directive : require
#include "attention/softmax.glsl"

shared vec4 scores[THREADS], weights[THREADS]; // a component for each query

#define EACH_ROW(of) of(0), of(1), of(2), of(3)

void main()
{
    uint per_head = (p.queries + 3) / 4, head = group_index() / per_head;
    uint top = group_index() % per_head * 4, thread = gl_LocalInvocationID.x;
    if (head >= p.heads)
        return;

    // Rows past the last repeat it, and so store what it does.
    uvec4 queries = min(top + uvec4(0, 1, 2, 3), p.queries - 1);
#define SEEN(row) keys_seen(queries[row])
#define Q_ROW(row) head_row(p.q, p.ldq, queries[row], head)
#define O_ROW(row) head_row(p.o, p.ldo, queries[row], head)
#define Q_AT_I(row) load(q[row], i)
#define O_AT_I(row) load(o[row], i)
    uvec4 seen = uvec4(EACH_ROW(SEEN));
    uvec2 q[4] = {EACH_ROW(Q_ROW)}, o[4] = {EACH_ROW(O_ROW)};
    vec4 highest = vec4(LOWEST), total = vec4(0);

    // With no keys, one empty tile writes the zeros.
    uint keys = seen[3];
    for (uint start = 0; start < max(keys, 1); start += THREADS) {
        uint count = min(keys - start, THREADS), key = start + thread;
        bvec4 is_seen = lessThan(uvec4(key), seen);
        vec4 dots = vec4(0);
        if (key < keys) {
            uvec2 k = head_row(p.k, p.ldk, key, head);
            for (uint i = 0; i < p.head_size; i++)
                dots += vec4(EACH_ROW(Q_AT_I)) * load(k, i);
        }
        scores[thread] = mix(vec4(LOWEST), dots * p.scale, is_seen);
        barrier();

        vec4 next = highest;
        for (uint j = 0; j < count; j++)
            next = max(next, scores[j]);
        weights[thread] = mix(vec4(0), WEIGHT(scores[thread], next), is_seen);
        vec4 earlier = total * WEIGHT(highest, next);
        highest = next;
        barrier();

        total = earlier;
        for (uint j = 0; j < count; j++)
            total += weights[j];
        vec4 inverse_total = 1 / mix(total, vec4(1), equal(seen, uvec4(0)));
        for (uint i = thread; i < p.head_size; i += THREADS) {
            vec4 sums = vec4(0);
            uvec2 v = element(head_row(p.v, p.ldv, start, head), i);
            for (uint j = 0; j < count; j++)
                sums += weights[j] * load(row_of(v, p.ldv, j), 0);
            if (start > 0)
                sums += vec4(EACH_ROW(O_AT_I)) * earlier;
            sums *= inverse_total;
            store(o[0], i, sums[0]);
            store(o[1], i, sums[1]);
            store(o[2], i, sums[2]);
            store(o[3], i, sums[3]);
        }
    }
}
