#include <float.h>
#include <math.h>

#include "ops/checks.h"
#include "ops/matrix.h"

void rmsnorm_compare(const matrix *x, const matrix *weight, const matrix *y, double epsilon)
{
    for (int64_t i = 0; i < x->rows; i++) {
        double squares = 0;
        for (int64_t j = 0; j < x->columns; j++)
            squares += (double)*matrix_at(x, i, j) * *matrix_at(x, i, j);
        double root = sqrt(squares / (double)x->columns + epsilon);
        for (int64_t j = 0; j < x->columns; j++) {
            double expected = *matrix_at(x, i, j) / root * weight->values[j];
            if (!agrees(*matrix_at(y, i, j), expected, 8 * FLT_EPSILON * fabs(expected)))
                fail_msg("{%ld, %ld} in layout %d: y[%ld][%ld] is %g, not %g", (long)x->rows,
                         (long)x->columns, x->layout, (long)i, (long)j, *matrix_at(y, i, j),
                         expected);
        }
    }
}

/* Into a blank y, and then in place. */
static void normalize(kpick_op *op, const matrix *x, double epsilon)
{
    matrix weight = matrix_random(1, x->columns, x->layout, 7);
    matrix_freeze(x);
    matrix_freeze(&weight);
    for (int in_place = 0; in_place <= 1; in_place++) {
        matrix y = matrix_blank(x->rows, x->columns, (x->layout + !in_place) % LAYOUT_COUNT);
        for (int64_t i = 0; in_place && i < x->rows; i++)
            memcpy(matrix_at(&y, i, 0), matrix_at(x, i, 0), x->columns * sizeof(float));
        const matrix *from = in_place ? &y : x;
        kpick_rmsnorm_args args = {sizeof args,  x->rows,       x->columns, from->ld, y.ld,
                                   from->values, weight.values, y.values,   epsilon};
        assert_ok(kpick_call(op, (int64_t[]){args.rows, args.width}, &args));
        rmsnorm_compare(x, &weight, &y, epsilon ? epsilon : 1e-5);
        matrix_destroy(&y);
    }
    matrix_destroy(&weight);
    matrix_destroy(x);
}

static void check_shape(kpick_op *op, int64_t rows, int64_t width)
{
    for (layout how = 0; how < LAYOUT_COUNT; how++) {
        matrix x = matrix_random(rows, width, how, width);
        normalize(op, &x, width % 2 ? 0.25 : 0);
    }
}

matrix rmsnorm_extremes(void)
{
    static const float scales[] = {1, 1e30F, 1e-30F, 1, 0, 1e14F, 1e-14F, 1e-21F, 1, 1, 1};
    matrix x = matrix_random(COUNT_OF(scales), 45, LAYOUT_PACKED_AT_END, 3);
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.columns; j++)
            *matrix_at(&x, i, j) *= scales[i];
    *matrix_at(&x, 8, 44) = INFINITY;
    *matrix_at(&x, 9, 0) = NAN;
    return x;
}

static void check_extremes(kpick_op *op, double epsilon)
{
    matrix x = rmsnorm_extremes();
    normalize(op, &x, epsilon);
}

void rmsnorm_is_correct(void **state)
{
    forced_op forced = force_subject(kpick_rmsnorm_op, *state);
    for (int64_t width = 0; width <= 150; width++)
        check_shape(forced.op, 1 + width % 5, width);
    for (int64_t width = 768; width < 784; width++)
        check_shape(forced.op, 3, width);
    check_shape(forced.op, 0, 5);
    check_shape(forced.op, 4, 20011);
    check_extremes(forced.op, 0);
    check_extremes(forced.op, DBL_MIN);
    kpick_context_destroy(forced.context);
}
