/* Each bundled impl, on this CPU. */
#include "ops/checks.h"

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECK(sgemm_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(sgemm_nt_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(rmsnorm_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(saxpy_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(attention_is_correct, "reference", ISA_BASELINE, ""),
        SIMD_CHECKS("avx2", ISA_AVX2, " (needs a CPU with AVX2)"),
        SIMD_CHECKS("avx512", ISA_AVX512, " (needs a CPU with AVX-512)"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
