/* A group takes a square tile of C, through slices of A and B in shared memory. Each thread holds
 * 4 by 4 of the tile in registers. */
#include "gpu/float4.cuh"
#include "sgemm/parameters.h"

constexpr uint32_t DEPTH = 16; /* of a slice */

template <uint32_t TILE> struct alignas(float4) slices {
    float a[DEPTH][TILE + 4]; /* transposed; the padding spreads a column over the banks */
    float b[DEPTH][TILE];
};

/* Past the end of k both slices hold zeros, so padding never meets an infinity. */
template <uint32_t TILE>
DEVICE void load_slices(const sgemm_parameters &p, uint32_t top, uint32_t left, uint32_t start,
                        slices<TILE> &to)
{
    constexpr uint32_t THREADS = TILE * TILE / 16;
    for (uint32_t round = 0; round < DEPTH * TILE / THREADS; round++) {
        uint32_t i = round * THREADS + thread_index();
        uint32_t row = top + i / DEPTH, depth = start + i % DEPTH;
        to.a[i % DEPTH][i / DEPTH] = row < p.m && depth < p.k ? p.a[row * p.lda + depth] : 0;
        uint32_t column = left + i % TILE;
        depth = start + i / TILE;
        to.b[i / TILE][i % TILE] = column < p.n && depth < p.k ? p.b[depth * p.ldb + column] : 0;
    }
}

template <uint32_t TILE> DEVICE void multiply(const sgemm_parameters &p)
{
    SHARED slices<TILE> slice;
    uint32_t across = (p.n + TILE - 1) / TILE;
    uint32_t top = group_index() / across * TILE, left = group_index() % across * TILE;
    if (top >= p.m)
        return;
    uint32_t down = thread_index() / (TILE / 4) * 4, right = thread_index() % (TILE / 4) * 4;
    float4 sums[4] = {};
    for (uint32_t start = 0; start < p.k; start += DEPTH) {
        load_slices(p, top, left, start, slice);
        barrier();
        for (uint32_t depth = 0; depth < DEPTH; depth++) {
            float4 a = *(const float4 *)&slice.a[depth][down];
            float4 b = *(const float4 *)&slice.b[depth][right];
            for (uint32_t i = 0; i < 4; i++)
                sums[i] += a[i] * b;
        }
        barrier();
    }
    for (uint32_t i = 0; i < 4; i++)
        for (uint32_t j = 0; j < 4; j++)
            if (top + down + i < p.m && left + right + j < p.n) {
                float *c = &p.c[(top + down + i) * p.ldc + left + right + j];
                *c = p.accumulate ? *c + sums[i][j] : sums[i][j];
            }
}

KERNEL(sgemm_tiled_32, 64, sgemm_parameters)
{
    multiply<32>(p);
}

KERNEL(sgemm_tiled_64, 256, sgemm_parameters)
{
    multiply<64>(p);
}
