/* kpick_convert_floats. */
#include <math.h>

#include "ops/checks.h"

static uint16_t rounded(double value, kpick_dtype dtype)
{
    uint16_t half;
    assert_ok(kpick_convert_floats(&(float){(float)value}, 1, dtype, &half));
    return half;
}

static void check_rounding(kpick_dtype dtype, uint16_t infinity)
{
    for (uint16_t half = 0; half < infinity; half++) {
        double low = half_value(half, dtype);
        double step = half ? low - half_value(half - 1, dtype) : 0;
        float middle =
            (float)(half + 1 < infinity ? (low + half_value(half + 1, dtype)) / 2 : low + step / 2);
        assert_int_equal(rounded(low, dtype), half);
        assert_int_equal(rounded(-low, dtype), half | 0x8000);
        assert_int_equal(rounded(nextafterf(middle, 0), dtype), half);
        assert_int_equal(rounded(middle, dtype), half + half % 2);
        assert_int_equal(rounded(nextafterf(middle, INFINITY), dtype), half + 1);
    }
    assert_int_equal(rounded(INFINITY, dtype), infinity);
    assert_true(isnan(half_value(rounded(NAN, dtype), dtype)));
}

TEST(floats_round_to_the_nearest_and_to_even)
{
    check_rounding(KPICK_F16, 0x7C00);
    check_rounding(KPICK_BF16, 0x7F80);
}

TEST(an_array_converts_in_place)
{
    float values[] = {1, -2, 0.5F};
    assert_ok(kpick_convert_floats(values, 3, KPICK_F16, values));
    assert_memory_equal(values, ((uint16_t[]){0x3C00, 0xC000, 0x3800}), 6);
    assert_refused(kpick_convert_floats(values, 3, KPICK_F64, values), KPICK_ERROR_INVALID,
                   "dtype");
    assert_refused(kpick_convert_floats(NULL, 3, KPICK_F16, values), KPICK_ERROR_INVALID, "NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_round_to_the_nearest_and_to_even),
        cmocka_unit_test(an_array_converts_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
