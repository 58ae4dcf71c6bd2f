/* Stands in for the compiler's header: AVX-512 on any CPU, from SIMDe and the few intrinsics that
 * it lacks. Like the instructions, the masked ones never touch a masked-off lane's memory. */
#ifndef KPICK_TESTS_EMULATION_IMMINTRIN_H
#define KPICK_TESTS_EMULATION_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/simde-f16.h>
#include <simde/x86/avx512/add.h>
#include <simde/x86/avx512/cast.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/set.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/setzero.h>
#include <simde/x86/avx512/slli.h>
#include <simde/x86/avx512/storeu.h>
#include <simde/x86/avx512/sub.h>

#define EMULATED static __attribute__((noinline, unused))

EMULATED simde__m512 emulated_maskz_loadu(simde__mmask16 mask, const float *from)
{
    float lanes[16];
    for (int i = 0; i < 16; i++)
        lanes[i] = mask >> i & 1 ? from[i] : 0;
    return simde_mm512_loadu_ps(lanes);
}

EMULATED void emulated_mask_storeu(float *to, simde__mmask16 mask, simde__m512 value)
{
    float lanes[16];
    simde_mm512_storeu_ps(lanes, value);
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            to[i] = lanes[i];
}

EMULATED float emulated_reduce_add(simde__m512 value)
{
    float lanes[16];
    simde_mm512_storeu_ps(lanes, value);
    for (int half = 8; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            lanes[i] += lanes[i + half];
    return lanes[0];
}

EMULATED simde__m512 emulated_permutex2var(simde__m512 a, simde__m512i indices, simde__m512 b)
{
    float both[32], lanes[16];
    int32_t from[16];
    simde_mm512_storeu_ps(both, a);
    simde_mm512_storeu_ps(both + 16, b);
    simde_mm512_storeu_si512(from, indices);
    for (int i = 0; i < 16; i++)
        lanes[i] = both[from[i] & 31];
    return simde_mm512_loadu_ps(lanes);
}

EMULATED void emulated_stream(float *to, simde__m512 value)
{
    if ((uintptr_t)to % 64)
        __builtin_trap();
    simde_mm512_storeu_ps(to, value);
}

EMULATED simde__m512i emulated_cvtepu16(simde__m256i halves)
{
    uint16_t from[16];
    uint32_t lanes[16];
    simde_mm256_storeu_si256(from, halves);
    for (int i = 0; i < 16; i++)
        lanes[i] = from[i];
    return simde_mm512_loadu_si512(lanes);
}

EMULATED simde__m512 emulated_cvtph(simde__m256i halves)
{
    uint16_t from[16];
    float lanes[16];
    simde_mm256_storeu_si256(from, halves);
    for (int i = 0; i < 16; i++)
        lanes[i] = simde_float16_to_float32(simde_uint16_as_float16(from[i]));
    return simde_mm512_loadu_ps(lanes);
}

/* Out of line, or the unrolled kernels take minutes to compile under a sanitizer. */
EMULATED simde__m512 emulated_fmadd(simde__m512 a, simde__m512 b, simde__m512 c)
{
    return simde_mm512_fmadd_ps(a, b, c);
}

/* Some versions of SIMDe have these names. */
#undef __mmask16
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtph_ps
#undef _mm512_fmadd_ps
#undef _mm512_maskz_loadu_ps
#undef _mm512_mask_storeu_ps
#undef _mm512_permutex2var_ps
#undef _mm512_reduce_add_ps
#undef _mm512_stream_ps
#define __mmask16 simde__mmask16
#define _mm512_cvtepu16_epi32 emulated_cvtepu16
#define _mm512_cvtph_ps emulated_cvtph
#define _mm512_fmadd_ps emulated_fmadd
#define _mm512_maskz_loadu_ps emulated_maskz_loadu
#define _mm512_mask_storeu_ps emulated_mask_storeu
#define _mm512_permutex2var_ps emulated_permutex2var
#define _mm512_reduce_add_ps emulated_reduce_add
#define _mm512_stream_ps emulated_stream

#endif
