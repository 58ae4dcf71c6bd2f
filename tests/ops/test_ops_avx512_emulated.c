/* The AVX-512 impls' own source, compiled against emulated intrinsics: see build.mk. */
#include "ops/checks.h"

static bool has_avx512;

bool cpu_runs(cpu_isa isa)
{
    return isa == ISA_BASELINE || has_avx512;
}

static int gain_avx512(void **state)
{
    (void)state;
    has_avx512 = true;
    return 0;
}

static void assert_sgemm_offers(size_t impl_count, const char *default_impl)
{
    kpick_context_options options = {.struct_size = sizeof options, .flags = KPICK_CONTEXT_FROZEN};
    kpick_context *context;
    kpick_op *op;
    assert_ok(kpick_context_create(&options, &context));
    assert_ok(kpick_sgemm_op(context, &op));
    assert_int_equal(kpick_op_impl_count(op), impl_count);
    const int64_t shape[] = {0, 0, 0};
    kpick_sgemm_args args = {.struct_size = sizeof args};
    assert_ok(kpick_call(op, shape, &args));
    assert_string_equal(kpick_winner(op, shape), default_impl);
    kpick_context_destroy(context);
}

TEST(the_cpu_decides_which_impls_exist_and_which_is_the_default)
{
    has_avx512 = false;
    assert_sgemm_offers(1, "reference");
    has_avx512 = true;
    assert_sgemm_offers(4, "avx512_skinny");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SIMD_CHECKS("avx512", ISA_AVX512, " (emulated)"),
        CHECK(rmsnorm_is_correct, "avx512_streaming", ISA_AVX512, " (emulated)"),
        cmocka_unit_test(the_cpu_decides_which_impls_exist_and_which_is_the_default),
    };
    return cmocka_run_group_tests(tests, gain_avx512, NULL);
}
