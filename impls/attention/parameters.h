/* The argument of attention's kernels. parameters.glsl repeats it. */
#ifndef KPICK_IMPLS_ATTENTION_PARAMETERS_H
#define KPICK_IMPLS_ATTENTION_PARAMETERS_H

#include <stdint.h>

#define ATTENTION_TILE_ROWS 4U /* the queries that a tiled kernel's group takes */

typedef struct {
    const float *q, *k, *v;
    float *o;
    uint64_t ldq, ldk, ldv, ldo;
    uint32_t heads, queries, keys, head_size, causal;
    float scale;
} attention_parameters;

#endif
