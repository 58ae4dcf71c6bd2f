/* What both kernels need. */
#ifndef KPICK_IMPLS_ATTENTION_SOFTMAX_CUH
#define KPICK_IMPLS_ATTENTION_SOFTMAX_CUH

#include "attention/parameters.h"
#include "gpu/builtins.cuh"

constexpr float LOWEST = -__FLT_MAX__;

DEVICE float weight_of(float score, float highest)
{
    constexpr float LOG2_E = 1.44269504F;
    return two_to_the((score - highest) * LOG2_E);
}

/* How many keys, from the first, a query sees. */
DEVICE uint32_t keys_seen(const attention_parameters &p, uint32_t query)
{
    uint32_t later = p.causal ? p.queries - 1 - query : 0;
    return later < p.keys ? p.keys - later : 0;
}

#endif
