#include "sgemm/ceilings.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <stdint.h>

enum { CHAINS = 12, STEPS = 20000, STREAMS = 4 };

#define UNROLL _Pragma("GCC unroll 16")
/* The compiler must have the value in a register here, and knows nothing of it afterwards. */
#define OPAQUE(value) __asm__ volatile("" : "+v"(value))

#define DEFINE_CEILINGS(bits, isa)                                                                 \
    __attribute__((target(isa))) static void fma_##bits(void *unused)                              \
    {                                                                                              \
        (void)unused;                                                                              \
        __m##bits sums[CHAINS], factor = _mm##bits##_set1_ps(0.7F);                                \
        UNROLL for (int i = 0; i < CHAINS; i++) sums[i] = _mm##bits##_set1_ps((float)i);           \
        for (int step = 0; step < STEPS; step++) {                                                 \
            UNROLL for (int i = 0; i < CHAINS; i++)                                                \
            {                                                                                      \
                __m##bits sum = _mm##bits##_fmadd_ps(factor, factor, sums[i]);                     \
                OPAQUE(sum);                                                                       \
                sums[i] = sum;                                                                     \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    __attribute__((target(isa))) static void read_##bits(void *untyped)                            \
    {                                                                                              \
        const float_span *span = untyped;                                                          \
        size_t lanes = (bits) / 32, skip = -(uintptr_t)span->values / sizeof(float) % lanes;       \
        size_t part = span->count > skip ? (span->count - skip) / STREAMS / lanes * lanes : 0;     \
        for (size_t at = skip; at < skip + part; at += lanes) {                                    \
            UNROLL for (size_t i = 0; i < STREAMS; i++)                                            \
            {                                                                                      \
                __m##bits value = _mm##bits##_load_ps(span->values + i * part + at);               \
                OPAQUE(value);                                                                     \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_CEILINGS(512, "avx512f")
DEFINE_CEILINGS(256, "avx2,fma")

ceilings ceilings_here(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return (ceilings){fma_512, 2.0 * 16 * CHAINS * STEPS, read_512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (ceilings){fma_256, 2.0 * 8 * CHAINS * STEPS, read_256};
    return (ceilings){0};
}

#else

ceilings ceilings_here(void)
{
    return (ceilings){0};
}

#endif
