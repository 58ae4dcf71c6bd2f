/* simd/vector.h for aarch64's NEON. It has no masked moves, so a mask is a count of lanes. */
#ifndef KPICK_IMPLS_NEON_H
#define KPICK_IMPLS_NEON_H

#include <arm_neon.h>

#include "simd/vector.h"

#define VEC_ISA ISA_NEON
#define VEC_NAME "neon"
#define VEC_NAMED(name) name##_neon
#define VEC_LANES ((size_t)4)
#define VEC_REGISTERS 32

typedef float32x4_t vec;
typedef size_t vec_mask;

INLINE vec vec_zero(void)
{
    return vdupq_n_f32(0);
}

INLINE vec vec_splat(float value)
{
    return vdupq_n_f32(value);
}

INLINE vec vec_add(vec a, vec b)
{
    return vaddq_f32(a, b);
}

INLINE vec vec_sub(vec a, vec b)
{
    return vsubq_f32(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return vmaxq_f32(a, b);
}

INLINE vec vec_mul(vec a, vec b)
{
    return vmulq_f32(a, b);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vec vec_to_exponent(vec value)
{
    return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(value), 23));
}

INLINE vec vec_evens(vec a, vec b)
{
    return vuzp1q_f32(a, b);
}

INLINE vec vec_odds(vec a, vec b)
{
    return vuzp2q_f32(a, b);
}

INLINE vec vec_load(const float *from)
{
    return vld1q_f32(from);
}

INLINE vec vec_load_f16(const uint16_t *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

INLINE vec vec_load_bf16(const uint16_t *from)
{
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(from), 16));
}

INLINE void vec_store(float *to, vec value)
{
    vst1q_f32(to, value);
}

INLINE vec_mask vec_first(size_t count)
{
    return count;
}

INLINE vec vec_load_masked(const float *from, vec_mask mask)
{
    if (mask == VEC_LANES)
        return vld1q_f32(from);
    vec value = vec_zero();
    if (mask > 0)
        value = vld1q_lane_f32(from, value, 0);
    if (mask > 1)
        value = vld1q_lane_f32(from + 1, value, 1);
    if (mask > 2)
        value = vld1q_lane_f32(from + 2, value, 2);
    return value;
}

INLINE void vec_store_masked(float *to, vec_mask mask, vec value)
{
    if (mask == VEC_LANES) {
        vst1q_f32(to, value);
        return;
    }
    if (mask > 0)
        vst1q_lane_f32(to, value, 0);
    if (mask > 1)
        vst1q_lane_f32(to + 1, value, 1);
    if (mask > 2)
        vst1q_lane_f32(to + 2, value, 2);
}

INLINE float vec_sum(vec value)
{
    return vaddvq_f32(value);
}

#endif
