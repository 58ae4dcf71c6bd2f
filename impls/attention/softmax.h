/* The pieces of a softmax in vecs. Include an instruction set's header first. */
#ifndef KPICK_IMPLS_ATTENTION_SOFTMAX_H
#define KPICK_IMPLS_ATTENTION_SOFTMAX_H

#include <math.h>

#include "simd/vector.h"

/* e to the x, for x from minus infinity to 0. It is exactly 1 at 0, and 0 below about -88. */
INLINE vec vec_exp(vec x)
{
    /* 2 to the f, for f from -1/2 to 1/2, within 3e-7: interpolated at Chebyshev nodes. */
    static const float terms[] = {0.00133813025F, 0.00966636852F, 0.0555038101F,
                                  0.24022349F,    0.693147181F,   1};
    /* Adding this rounds to a whole number, and leaves its biased exponent in the low bits. */
    vec rounder = vec_splat(0x1.8p23F + 127);
    vec power = vec_max(vec_mul(x, vec_splat((float)M_LOG2E)), vec_splat(-127));
    vec whole = vec_add(power, rounder), fraction = vec_sub(power, vec_sub(whole, rounder));
    vec result = vec_splat(terms[0]);
    UNROLL
    for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)
        result = vec_fma(result, fraction, vec_splat(terms[i]));
    return vec_mul(result, vec_to_exponent(whole));
}

#define SIXTEEN(x) x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x
static const float hiding_window[] = {SIXTEEN(-INFINITY), SIXTEEN(0), SIXTEEN(-INFINITY)};

/* Added to scores, these hide the first lanes, or all but them. count is at most VEC_LANES. */

INLINE vec hide_first(size_t count)
{
    return vec_load(hiding_window + 16 - count);
}

INLINE vec hide_all_but_first(size_t count)
{
    return vec_load(hiding_window + 32 - count);
}

#endif
