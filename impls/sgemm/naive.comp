#version 450
// A thread for each element of C.
#extension GL_GOOGLE_include_directive : require
#include "gpu/kernel.glsl"
#include "sgemm/parameters.glsl"

layout(constant_id = 1) const uint COLUMNS = 1;

void main()
{
    uint across = (p.n + COLUMNS - 1) / COLUMNS, thread = gl_LocalInvocationID.x;
    uint row = group_index() / across * (THREADS / COLUMNS) + thread / COLUMNS;
    uint column = group_index() % across * COLUMNS + thread % COLUMNS;
    if (row >= p.m || column >= p.n)
        return;
    uvec2 a = row_of(p.a, p.lda, row);
    float sum = p.accumulate != 0 ? load(row_of(p.c, p.ldc, row), column) : 0;
    for (uint i = 0; i < p.k; i++)
        sum += load(a, i) * load(row_of(p.b, p.ldb, i), column);
    store(row_of(p.c, p.ldc, row), column, sum);
}
