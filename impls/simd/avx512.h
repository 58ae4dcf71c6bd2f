/* simd/vector.h for AVX-512F. */
#ifndef KPICK_IMPLS_AVX512_H
#define KPICK_IMPLS_AVX512_H

#include <immintrin.h>

#include "simd/vector.h"

#define VEC_ISA ISA_AVX512
#define VEC_NAME "avx512"
#define VEC_NAMED(name) name##_avx512
#define VEC_LANES ((size_t)16)
#define VEC_REGISTERS 32

typedef __m512 vec;
typedef __mmask16 vec_mask;

INLINE vec vec_zero(void)
{
    return _mm512_setzero_ps();
}

INLINE vec vec_splat(float value)
{
    return _mm512_set1_ps(value);
}

INLINE vec vec_add(vec a, vec b)
{
    return _mm512_add_ps(a, b);
}

INLINE vec vec_sub(vec a, vec b)
{
    return _mm512_sub_ps(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm512_max_ps(a, b);
}

INLINE vec vec_mul(vec a, vec b)
{
    return _mm512_mul_ps(a, b);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec vec_to_exponent(vec value)
{
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(value), 23));
}

INLINE vec vec_evens(vec a, vec b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0), b);
}

INLINE vec vec_odds(vec a, vec b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_set_epi32(31, 29, 27, 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1), b);
}

INLINE vec vec_load(const float *from)
{
    return _mm512_loadu_ps(from);
}

INLINE vec vec_load_f16(const uint16_t *from)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}

INLINE vec vec_load_bf16(const uint16_t *from)
{
    return _mm512_castsi512_ps(
        _mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)), 16));
}

INLINE void vec_store(float *to, vec value)
{
    _mm512_storeu_ps(to, value);
}

INLINE void vec_stream(float *to, vec value)
{
    _mm512_stream_ps(to, value);
}

INLINE void vec_end_streams(void)
{
    _mm_sfence();
}

INLINE vec_mask vec_first(size_t count)
{
    return (vec_mask)((1U << count) - 1);
}

INLINE vec vec_load_masked(const float *from, vec_mask mask)
{
    return _mm512_maskz_loadu_ps(mask, from);
}

INLINE void vec_store_masked(float *to, vec_mask mask, vec value)
{
    _mm512_mask_storeu_ps(to, mask, value);
}

INLINE float vec_sum(vec value)
{
    return _mm512_reduce_add_ps(value);
}

#endif
