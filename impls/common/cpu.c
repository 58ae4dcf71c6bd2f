#include "common/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Older compilers have no builtin for it. Asked once, since a hypervisor traps the instruction. */
static bool has_f16c(void)
{
    static _Atomic int known; /* 1: no; 2: yes */
    unsigned a, b, c, d;
    if (!known)
        known = 1 + (__get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C);
    return known == 2;
}
#endif

bool cpu_runs(cpu_isa isa)
{
#ifdef __x86_64__
    /* The builtins check XCR0 as well as CPUID. A constructor may call us before theirs has run. */
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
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
