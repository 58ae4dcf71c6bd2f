/* "block", the check matrix's whole-graph op: the bundled ops, chained as a transformer block with
 * causal attention and no activation. Shape {tokens, heads, head_size}. */
#ifndef KPICK_IMPLS_BLOCK_H
#define KPICK_IMPLS_BLOCK_H

#include <kpick/ops.h>

/* In multiples of the width, which is heads * head_size. */
enum {
    BLOCK_QKV = 3,
    BLOCK_HIDDEN = 4,
    BLOCK_MATRICES = BLOCK_QKV + 1 + 2 * BLOCK_HIDDEN,
    BLOCK_SCRATCH = 1 + BLOCK_HIDDEN
};

/* Only the suite makes these. */
typedef struct {
    float *x;              /* tokens by width: the residual stream, updated in place */
    const float *gains;    /* 2 by width, a row for each rmsnorm */
    const float *matrices; /* BLOCK_MATRICES width^2: the four projections, in order of use */
    float *scratch;        /* BLOCK_SCRATCH tokens width */
} block_args;

/* gpu is NULL for the CPU. */
kpick_status block_op_on(kpick_context *context, kpick_device *gpu, kpick_op **out);

#endif
