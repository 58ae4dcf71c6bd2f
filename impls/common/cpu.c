#include "common/cpu.h"

bool cpu_runs(cpu_isa isa)
{
#ifdef __x86_64__
    /* The builtins check XCR0 as well as CPUID. A constructor may call us before theirs has run. */
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == ISA_AVX2)
        return avx2;
    if (isa == ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f");
#endif
#if defined(__aarch64__) && defined(__ARM_NEON)
    if (isa == ISA_NEON)
        return true;
#endif
    return isa == ISA_BASELINE;
}
