/* Each bundled impl, on this CPU. */
#include "ops/checks.h"

#ifdef __x86_64__
/* The other tests skip on its word. */
static void the_cpu_is_not_underrated(void **state)
{
    (void)state;
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    assert_int_equal(cpu_runs(ISA_AVX2), has_avx2);
    assert_int_equal(cpu_runs(ISA_AVX512), has_avx2 && __builtin_cpu_supports("avx512f"));
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECK(sgemm_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(sgemm_nt_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(linear_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(rmsnorm_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(saxpy_is_correct, "reference", ISA_BASELINE, ""),
        CHECK(attention_is_correct, "reference", ISA_BASELINE, ""),
#ifdef __aarch64__
        SIMD_CHECKS("neon", ISA_NEON, ""),
#else
        cmocka_unit_test(the_cpu_is_not_underrated),
        CHECK(sgemm_is_correct_past_the_caches, "avx2_row", ISA_AVX2, ""),
        CHECK(sgemm_is_correct_past_the_caches, "avx2_skinny", ISA_AVX2, ""),
        CHECK(sgemm_nt_is_correct_past_the_caches, "avx2_dot", ISA_AVX2, ""),
        CHECK(sgemm_is_correct_past_the_caches, "avx512_row", ISA_AVX512, ""),
        CHECK(sgemm_is_correct_past_the_caches, "avx512_skinny", ISA_AVX512, ""),
        CHECK(sgemm_nt_is_correct_past_the_caches, "avx512_dot", ISA_AVX512, ""),
        CHECK(sgemm_is_correct_when_large, "avx2_packed", ISA_AVX2, ""),
        CHECK(sgemm_is_correct_when_large, "avx2_skinny", ISA_AVX2, ""),
        CHECK(sgemm_is_correct_when_large, "avx2_row", ISA_AVX2, ""),
        CHECK(sgemm_nt_is_correct_when_large, "avx2_packed", ISA_AVX2, ""),
        CHECK(sgemm_nt_is_correct_when_large, "avx2_dot", ISA_AVX2, ""),
        CHECK(sgemm_is_correct_when_large, "avx512_skinny", ISA_AVX512, ""),
        CHECK(sgemm_is_correct_when_large, "avx512_row", ISA_AVX512, ""),
        CHECK(sgemm_nt_is_correct_when_large, "avx512_dot", ISA_AVX512, ""),
        SIMD_CHECKS("avx2", ISA_AVX2, " (needs a CPU with AVX2)"),
        SIMD_CHECKS("avx512", ISA_AVX512, " (needs a CPU with AVX-512)"),
        CHECK(rmsnorm_is_correct, "avx2_streaming", ISA_AVX2, " (needs a CPU with AVX2)"),
        CHECK(rmsnorm_is_correct, "avx512_streaming", ISA_AVX512, " (needs a CPU with AVX-512)"),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
