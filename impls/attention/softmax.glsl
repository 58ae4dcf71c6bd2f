// What both kernels need, as in softmax.cuh. A driver need not preserve infinities, so none is made.
#include "gpu/kernel.glsl"
#include "attention/parameters.glsl"

#define LOWEST uintBitsToFloat(0xFF7FFFFFu)
#define WEIGHT(score, highest) exp(max((score) - (highest), -200.0))

uint keys_seen(uint query)
{
    uint later = p.causal != 0 ? p.queries - 1 - query : 0;
    return p.keys - min(later, p.keys);
}

uvec2 head_row(uvec2 matrix, uvec2 ld, uint row, uint head)
{
    return row_of(row_of(matrix, ld, row), uvec2(p.head_size, 0), head);
}
