#include <float.h>
#include <math.h>

#include "ops/checks.h"
#include "ops/matrix.h"
#include "support/random.h"

void sgemm_compare(const matrix *a, const matrix *b, const matrix *c)
{
    for (int64_t i = 0; i < c->rows; i++) {
        for (int64_t j = 0; j < c->columns; j++) {
            const float *row = matrix_at(a, i, 0), *column = matrix_at(b, 0, j);
            int64_t k = a->columns, ldb = b->stride;
            double sum = 0, magnitude = 0;
            for (int64_t p = 0; p < k; p++) {
                double term = (double)row[p] * column[p * ldb];
                sum += term;
                magnitude += fabs(term);
            }
            if (!agrees(*matrix_at(c, i, j), sum, 8 * FLT_EPSILON * magnitude))
                fail_msg("{%ld, %ld, %ld} in layout %d: C[%ld][%ld] is %g, not %g", (long)c->rows,
                         (long)c->columns, (long)k, c->layout, (long)i, (long)j,
                         *matrix_at(c, i, j), sum);
        }
    }
}

/* C starts as NaN, so an impl that reads it, or skips an element, is caught. */
static void multiply(kpick_op *op, const matrix *a, const matrix *b)
{
    matrix c = matrix_blank(a->rows, b->columns, a->layout);
    matrix_freeze(a);
    matrix_freeze(b);
    kpick_sgemm_args args = {sizeof args, a->rows, b->columns, a->columns, a->ld,
                             b->ld,       c.ld,    a->values,  b->values,  c.values};
    assert_ok(kpick_call(op, (int64_t[]){args.m, args.n, args.k}, &args));
    sgemm_compare(a, b, &c);
    matrix_destroy(a);
    matrix_destroy(b);
    matrix_destroy(&c);
}

static void check_shape(kpick_op *op, int64_t m, int64_t n, int64_t k, layout how)
{
    matrix a = matrix_random(m, k, how, m + 31 * n), b = matrix_random(k, n, how, ~(uint64_t)k);
    multiply(op, &a, &b);
}

/* At the edges, where padding with zeros could turn an infinity into NaN or spread one. */
static void check_non_finite(kpick_op *op, int64_t m, int64_t n, int64_t k)
{
    matrix a = matrix_random(m, k, LAYOUT_PACKED_AT_END, 1);
    matrix b = matrix_random(k, n, LAYOUT_PACKED_AT_END, 2);
    *matrix_at(&b, k - 1, n - 1) = INFINITY;
    *matrix_at(&b, 0, 0) = NAN;
    *matrix_at(&a, 0, 2) = 0;
    *matrix_at(&b, 2, 3) = -INFINITY;
    if (m > 1) {
        *matrix_at(&a, m - 1, k - 1) = INFINITY;
        *matrix_at(&a, 1, 0) = NAN;
    }
    multiply(op, &a, &b);
}

/* Every height of tile and width of edge, with depths on each side of a band's. */
static void check_small_shapes(kpick_op *op, int64_t max_rows)
{
    uint64_t seed = 1;
    for (int64_t k = 0; k <= 18; k++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(op, max_rows, 67, k, how);
    for (int64_t m = 0; m <= max_rows; m++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(op, m, 113, 9, how);
    for (int64_t n = 0; n <= 100; n++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(op, 1 + random_below(&seed, max_rows), n, 1 + random_below(&seed, 12), how);
    check_shape(op, 0, 0, 0, LAYOUT_PACKED_AT_END);
}

void sgemm_is_correct(void **state)
{
    /* Past a block in each direction, and blocks that fill the scratch buffer exactly. */
    static const int64_t large[][3] = {{7, 401, 259}, {131, 21, 13}, {9, 50, 771}, {1, 384, 256},
                                       {64, 1103, 3}, {64, 1008, 2}, {64, 512, 1}, {1, 66001, 2}};
    forced_op forced = force_subject(kpick_sgemm_op, *state);
    check_small_shapes(forced.op, 18);
    for (size_t i = 0; i < COUNT_OF(large); i++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(forced.op, large[i][0], large[i][1], large[i][2], how);
    check_non_finite(forced.op, 11, 53, 13);
    check_non_finite(forced.op, 3, 5, 259);
    kpick_context_destroy(forced.context);
}

void sgemm_is_correct_on_one_row(void **state)
{
    forced_op forced = force_subject(kpick_sgemm_op, *state);
    check_small_shapes(forced.op, 1);
    /* Rows long enough to be aligned first, from each offset in a vector. */
    for (int64_t n = 600; n < 616; n++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(forced.op, 1, n, 19, how);
    check_non_finite(forced.op, 1, 53, 13);

    float values[2] = {0};
    kpick_sgemm_args args = {sizeof args, 2, 1, 0, 0, 0, 0, NULL, NULL, values};
    assert_int_equal(kpick_call(forced.op, (int64_t[]){2, 1, 0}, &args), KPICK_ERROR_UNSUPPORTED);
    kpick_context_destroy(forced.context);
}
