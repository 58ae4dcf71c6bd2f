/* simd/vector.h for AVX2 with FMA and F16C. */
#ifndef KPICK_IMPLS_AVX2_H
#define KPICK_IMPLS_AVX2_H

#include <immintrin.h>

#include "simd/vector.h"

#define VEC_ISA ISA_AVX2
#define VEC_NAME "avx2"
#define VEC_NAMED(name) name##_avx2
#define VEC_LANES ((size_t)8)
#define VEC_REGISTERS 16

typedef __m256 vec;
typedef __m256i vec_mask;

INLINE vec vec_zero(void)
{
    return _mm256_setzero_ps();
}

INLINE vec vec_splat(float value)
{
    return _mm256_set1_ps(value);
}

INLINE vec vec_add(vec a, vec b)
{
    return _mm256_add_ps(a, b);
}

INLINE vec vec_sub(vec a, vec b)
{
    return _mm256_sub_ps(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm256_max_ps(a, b);
}

INLINE vec vec_mul(vec a, vec b)
{
    return _mm256_mul_ps(a, b);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec vec_to_exponent(vec value)
{
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(value), 23));
}

INLINE vec swap_middle_pairs(vec value)
{
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(value), 0xD8));
}

INLINE vec vec_evens(vec a, vec b)
{
    return swap_middle_pairs(_mm256_shuffle_ps(a, b, 0x88));
}

INLINE vec vec_odds(vec a, vec b)
{
    return swap_middle_pairs(_mm256_shuffle_ps(a, b, 0xDD));
}

INLINE vec vec_load(const float *from)
{
    return _mm256_loadu_ps(from);
}

INLINE vec vec_load_f16(const uint16_t *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}

INLINE vec vec_load_bf16(const uint16_t *from)
{
    return _mm256_castsi256_ps(
        _mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)), 16));
}

INLINE void vec_store(float *to, vec value)
{
    _mm256_storeu_ps(to, value);
}

INLINE void vec_stream(float *to, vec value)
{
    _mm256_stream_ps(to, value);
}

INLINE void vec_end_streams(void)
{
    _mm_sfence();
}

INLINE vec_mask vec_first(size_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vec vec_load_masked(const float *from, vec_mask mask)
{
    return _mm256_maskload_ps(from, mask);
}

INLINE void vec_store_masked(float *to, vec_mask mask, vec value)
{
    _mm256_maskstore_ps(to, mask, value);
}

INLINE float vec_sum(vec value)
{
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

#endif
