#include <math.h>
#include <stdlib.h>

#include "ops/checks.h"

static const kpick_dtype dtypes[] = {KPICK_F32, KPICK_F16, KPICK_BF16};

double half_value(uint16_t half, kpick_dtype dtype)
{
    int digits = dtype == KPICK_F16 ? 10 : 7, top = (1 << (15 - digits)) - 1;
    int exponent = half >> digits & top, fraction = half & ((1 << digits) - 1);
    double size = exponent == top ? (fraction ? NAN : INFINITY)
                                  : ldexp(fraction + (exponent ? 1 << digits : 0),
                                          (exponent ? exponent : 1) - top / 2 - digits);
    return half >> 15 ? -size : size;
}

/* Stores w as the op takes it, in a block that ends with its last element, and rounds w to match.
 */
static char *store(const matrix *w, const kpick_linear_args *args, size_t *bytes)
{
    int64_t rows = args->transposed ? args->n : args->k;
    int64_t columns = args->transposed ? args->k : args->n, ld = args->ldw ? args->ldw : columns;
    size_t size = args->dtype == KPICK_F32 ? 4 : 2;
    *bytes = rows && columns ? ((rows - 1) * ld + columns) * size : 0;
    char *stored = malloc(*bytes ? *bytes : 1);
    memset(stored, 0xFF, *bytes);
    for (int64_t i = 0; i < rows * columns; i++) {
        int64_t row = i / columns, column = i % columns;
        float *value = args->transposed ? matrix_at(w, column, row) : matrix_at(w, row, column);
        void *to = stored + (row * ld + column) * size;
        assert_ok(kpick_convert_floats(value, 1, args->dtype, to));
        *value = size == 4 ? *value : (float)half_value(*(uint16_t *)to, args->dtype);
    }
    return stored;
}

void linear_check_shape(kpick_op *op, int64_t m, int64_t n, int64_t k, unsigned variant)
{
    layout how = variant & 8 ? LAYOUT_PADDED_AT_START : LAYOUT_PACKED_AT_END;
    bool transposed = variant & 1, accumulates = variant & 2, has_bias = variant & 4;
    matrix x = matrix_random(m, k, how, 1), w = matrix_random(k, n, how, 2);
    matrix bias = matrix_random(1, n, how, 3), before = matrix_random(m, n, how, 4);
    matrix y = accumulates ? matrix_random(m, n, how, 4) : matrix_blank(m, n, how);
    for (int64_t i = 0; i < m * n; i++) {
        float *start = matrix_at(&before, i / n, i % n);
        *start = (accumulates ? *start : 0) + (has_bias ? bias.values[i % n] : 0);
    }
    if (m > 1 && n > 1 && k > 0 && variant % 5 == 0)
        *matrix_at(&w, k - 1, n - 1) = INFINITY;
    kpick_linear_args args = {sizeof args,
                              m,
                              n,
                              k,
                              x.ld,
                              variant & 8 ? (transposed ? k : n) + 3 : 0,
                              y.ld,
                              x.values,
                              .bias = has_bias ? bias.values : NULL,
                              .y = y.values,
                              .dtype = dtypes[variant % 3],
                              .transposed = transposed,
                              .flags = accumulates ? KPICK_SGEMM_ACCUMULATE : 0};
    size_t bytes;
    char *stored = store(&w, &args, &bytes);
    assert_ok(kpick_constant_create(stored, bytes, &args.w));
    matrix_freeze(&x);
    assert_ok(kpick_linear(op, &args));
    sgemm_compare_sum(&x, &w, &before, &y);
    kpick_constant_destroy(args.w);
    free(stored);
    const matrix *all[] = {&x, &w, &bias, &before, &y};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        matrix_destroy(all[i]);
}

/* Subnormals, infinities and NaNs too. */
static void check_every_half(kpick_op *op, kpick_dtype dtype)
{
    enum { COUNT = 1 << 16 };
    static uint16_t halves[COUNT];
    static float y[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        halves[i] = (uint16_t)i;
    kpick_linear_args args = {sizeof args, 1, COUNT, 1, .x = &(float){1}, .y = y, .dtype = dtype};
    assert_ok(kpick_constant_create(halves, sizeof halves, &args.w));
    assert_ok(kpick_linear(op, &args));
    kpick_constant_destroy(args.w);
    for (size_t i = 0; i < COUNT; i++)
        if (!agrees(y[i], half_value(halves[i], dtype), 0))
            fail_msg("%#zx of dtype %d is read as %a", i, dtype, y[i]);
}

void linear_is_correct(void **state)
{
    static const int64_t shapes[][3] = {{0, 5, 5},   {3, 0, 5},   {3, 50, 0},   {1, 1, 1},
                                        {1, 449, 9}, {9, 50, 33}, {2, 17, 771}, {515, 3, 5}};
    forced_op forced = force_subject(kpick_linear_op, *state);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (unsigned variant = 0; variant < LINEAR_VARIANTS; variant++)
            linear_check_shape(forced.op, shapes[i][0], shapes[i][1], shapes[i][2], variant);
    for (unsigned i = 0; i < 100; i++)
        linear_check_shape(forced.op, 1 + i / 3 % 18, 1 + i, 1 + i % 7, i);
    check_every_half(forced.op, KPICK_F16);
    check_every_half(forced.op, KPICK_BF16);
    kpick_context_destroy(forced.context);
}
