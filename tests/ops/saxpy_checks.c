#include <float.h>
#include <math.h>

#include "ops/checks.h"
#include "ops/matrix.h"

void saxpy_compare(float alpha, const matrix *x, const matrix *before, const matrix *y)
{
    for (int64_t i = 0; i < y->columns; i++) {
        double term = (double)alpha * x->values[i], expected = before->values[i] + term;
        if (!agrees(y->values[i], expected, FLT_EPSILON * (fabs(term) + fabs(expected))))
            fail_msg("{%ld} in layout %d: y[%ld] is %g, not %g", (long)y->columns, y->layout,
                     (long)i, y->values[i], expected);
    }
}

static void check_length(kpick_op *op, int64_t n, float alpha, layout how, bool x_is_y)
{
    matrix x = matrix_random(1, n, how, x_is_y ? 2 : 1);
    matrix y = matrix_random(1, n, how, 2), before = matrix_random(1, n, how, 2);
    if (n > 2 && !x_is_y) {
        x.values[n / 2] = INFINITY;
        y.values[0] = before.values[0] = NAN;
    }
    matrix_freeze(&x);
    kpick_saxpy_args args = {sizeof args, n, x_is_y ? y.values : x.values, y.values, alpha, 0};
    assert_ok(kpick_call(op, &n, &args));
    saxpy_compare(alpha, &x, &before, &y);
    matrix_destroy(&x);
    matrix_destroy(&y);
    matrix_destroy(&before);
}

static void check_lengths(kpick_op *op, int64_t first, int64_t last)
{
    for (int64_t n = first; n <= last; n++) {
        check_length(op, n, 1.7F, LAYOUT_PACKED_AT_END, false);
        check_length(op, n, -0.3F, LAYOUT_PADDED_AT_START, false);
        check_length(op, n, 2.5F, LAYOUT_PACKED_AT_END, true);
    }
}

void saxpy_is_correct(void **state)
{
    forced_op forced = force_subject(kpick_saxpy_op, *state);
    check_lengths(forced.op, 0, 150);
    /* Long enough to be aligned first, from each offset in a vector. */
    check_lengths(forced.op, 1000, 1016);
    check_length(forced.op, 37, 0, LAYOUT_PACKED_AT_END, false);
    kpick_context_destroy(forced.context);
}
