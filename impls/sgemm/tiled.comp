#version 450
// A group takes a square tile of C, through slices of A and B in shared memory. Each thread holds
// 4 by 4 of the tile in registers.
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"
#include "sgemm/parameters.glsl"

layout(constant_id = 1) const uint TILE = 4;
const uint DEPTH = 16;       // of a slice
const uint PITCH = TILE + 4; // the padding spreads a column over the banks

shared float slice_a[DEPTH * PITCH]; // transposed
shared float slice_b[DEPTH * TILE];

#define FOUR(array, first) vec4(array[first], array[first + 1], array[first + 2], array[first + 3])

// Past the end of k both slices hold zeros, so padding never meets an infinity.
void load_slices(uint top, uint left, uint start)
{
    [[unroll]] for (uint round = 0; round < DEPTH * TILE / THREADS; round++) {
        uint i = round * THREADS + gl_LocalInvocationID.x;
        uint row = top + i / DEPTH, depth = start + i % DEPTH;
        slice_a[i % DEPTH * PITCH + i / DEPTH] =
            row < p.m && depth < p.k ? load(row_of(p.a, p.lda, row), depth) : 0;
        uint column = left + i % TILE;
        depth = start + i / TILE;
        slice_b[i] = column < p.n && depth < p.k ? load(row_of(p.b, p.ldb, depth), column) : 0;
    }
}

void main()
{
    uint across = (p.n + TILE - 1) / TILE, thread = gl_LocalInvocationID.x;
    uint top = group_index() / across * TILE, left = group_index() % across * TILE;
    if (top >= p.m)
        return;
    uint down = thread / (TILE / 4) * 4, right = thread % (TILE / 4) * 4;
    mat4 sums = mat4(0); // sums[i] is a row of C
    for (uint start = 0; start < p.k; start += DEPTH) {
        load_slices(top, left, start);
        barrier();
        for (uint depth = 0; depth < DEPTH; depth++)
            sums += outerProduct(FOUR(slice_b, depth * TILE + right),
                                 FOUR(slice_a, depth * PITCH + down));
        barrier();
    }
    [[unroll]] for (uint i = 0; i < 4; i++)
        [[unroll]] for (uint j = 0; j < 4; j++)
            if (top + down + i < p.m && left + right + j < p.n) {
                uvec2 c = row_of(p.c, p.ldc, top + down + i);
                float before = p.accumulate != 0 ? load(c, left + right + j) : 0;
                store(c, left + right + j, before + sums[i][j]);
            }
}
