#include <float.h>
#include <math.h>

#include "ops/checks.h"
#include "ops/matrix.h"
#include "support/random.h"

/* before is NULL for zeros. */
void sgemm_compare_sum(const matrix *a, const matrix *b, const matrix *before, const matrix *c)
{
    /* All of a large product would take seconds. The step is prime to each tile's height. */
    int64_t step = c->rows * c->columns * a->columns >= 1 << 26 ? 17 : 1;
    for (int64_t i = 0; i < c->rows; i += step) {
        for (int64_t j = 0; j < c->columns; j++) {
            const float *row = matrix_at(a, i, 0), *column = matrix_at(b, 0, j);
            int64_t k = a->columns, ldb = b->stride;
            double sum = before ? *matrix_at(before, i, j) : 0, magnitude = fabs(sum);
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

void sgemm_compare(const matrix *a, const matrix *b, const matrix *c)
{
    sgemm_compare_sum(a, b, NULL, c);
}

/* B as the op takes it. */
static matrix stored_for(const kpick_op *op, const matrix *b)
{
    bool transposed = strcmp(kpick_op_name(op), "sgemm_nt") == 0;
    /* A process has too few mappings to guard each of very many rows. */
    layout how =
        b->columns > 500 && b->layout == LAYOUT_ROWS_GUARDED ? LAYOUT_PACKED_AT_END : b->layout;
    matrix stored = transposed ? matrix_blank(b->columns, b->rows, how)
                               : matrix_blank(b->rows, b->columns, b->layout);
    for (int64_t p = 0; p < b->rows; p++)
        for (int64_t j = 0; j < b->columns; j++)
            *(transposed ? matrix_at(&stored, j, p) : matrix_at(&stored, p, j)) =
                *matrix_at(b, p, j);
    return stored;
}

/* Unless it accumulates, C starts as NaN, so an impl that reads it, or skips an element, is caught.
 */
static void multiply(kpick_op *op, const matrix *a, const matrix *b, bool accumulate)
{
    int64_t m = a->rows, n = b->columns, k = a->columns;
    matrix stored = stored_for(op, b), before = matrix_random(m, n, LAYOUT_PACKED_AT_END, 3);
    matrix c = accumulate ? matrix_random(m, n, a->layout, 3) : matrix_blank(m, n, a->layout);
    matrix_freeze(a);
    matrix_freeze(&stored);
    kpick_sgemm_args args = {sizeof args,
                             m,
                             n,
                             k,
                             a->ld,
                             stored.ld,
                             c.ld,
                             a->values,
                             stored.values,
                             c.values,
                             accumulate ? KPICK_SGEMM_ACCUMULATE : 0,
                             NULL};
    size_t bytes =
        n && k ? ((stored.rows - 1) * stored.stride + stored.columns) * sizeof(float) : 0;
    if ((m + 2 * n + k + a->layout) % 4 == 0)
        assert_ok(kpick_constant_create(stored.values, bytes, &args.b_constant));
    assert_ok(kpick_call(op, (int64_t[]){m, n, k}, &args));
    kpick_constant_destroy(args.b_constant);
    sgemm_compare_sum(a, b, accumulate ? &before : NULL, &c);
    matrix_destroy(a);
    matrix_destroy(b);
    matrix_destroy(&stored);
    matrix_destroy(&before);
    matrix_destroy(&c);
}

/* Each shape comes in each layout, so it both accumulates and overwrites. */
static void check_shape(kpick_op *op, int64_t m, int64_t n, int64_t k, layout how)
{
    matrix a = matrix_random(m, k, how, m + 31 * n), b = matrix_random(k, n, how, ~(uint64_t)k);
    multiply(op, &a, &b, (m + n + k + how) % 2);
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
    multiply(op, &a, &b, false);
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

static void check_any_shape(op_maker *make, void **state)
{
    /* Past a block in each direction, and blocks that fill the scratch buffer exactly. */
    static const int64_t large[][3] = {{7, 209, 515}, {131, 21, 13}, {9, 50, 771},
                                       {1, 192, 512}, {1, 144, 384}, {64, 1103, 3},
                                       {64, 1008, 2}, {64, 512, 1},  {1, 66001, 2}};
    forced_op forced = force_subject(make, *state);
    check_small_shapes(forced.op, 18);
    for (size_t i = 0; i < COUNT_OF(large); i++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(forced.op, large[i][0], large[i][1], large[i][2], how);
    check_non_finite(forced.op, 11, 53, 13);
    check_non_finite(forced.op, 3, 5, 259);
    kpick_context_destroy(forced.context);
}

void sgemm_is_correct(void **state)
{
    check_any_shape(kpick_sgemm_op, state);
}

void sgemm_nt_is_correct(void **state)
{
    /* Past the depth that fits the scratch: for a full block of rows, two blocks, and one strip. */
    static const int64_t deep[][3] = {{48, 5, 1201}, {49, 6, 2305}, {3, 9, 19133}};
    check_any_shape(kpick_sgemm_nt_op, state);
    forced_op forced = force_subject(kpick_sgemm_nt_op, *state);
    for (size_t i = 0; i < COUNT_OF(deep); i++) {
        check_shape(forced.op, deep[i][0], deep[i][1], deep[i][2], LAYOUT_PACKED_AT_END);
        check_shape(forced.op, deep[i][0], deep[i][1], deep[i][2], LAYOUT_PADDED_AT_START);
    }
    kpick_context_destroy(forced.context);
}

/* A B of 12 MiB has loops of its own. */
static void check_past_the_caches(op_maker *make, void **state)
{
    forced_op forced = force_subject(make, *state);
    check_shape(forced.op, 1, 30853, 102, LAYOUT_PACKED_AT_END);
    kpick_context_destroy(forced.context);
}

void sgemm_is_correct_past_the_caches(void **state)
{
    check_past_the_caches(kpick_sgemm_op, state);
}

void sgemm_nt_is_correct_past_the_caches(void **state)
{
    check_past_the_caches(kpick_sgemm_nt_op, state);
    /* With four rows, so has one of 8 MiB. */
    forced_op forced = force_subject(kpick_sgemm_nt_op, *state);
    check_shape(forced.op, 4, 20567, 102, LAYOUT_PACKED_AT_END);
    kpick_context_destroy(forced.context);
}

/* Several blocks in every direction at once. */
static void check_large(op_maker *make, void **state)
{
    forced_op forced = force_subject(make, *state);
    check_shape(forced.op, 256, 1031, 515, LAYOUT_PACKED_AT_END);
    kpick_context_destroy(forced.context);
}

void sgemm_is_correct_when_large(void **state)
{
    check_large(kpick_sgemm_op, state);
}

void sgemm_nt_is_correct_when_large(void **state)
{
    check_large(kpick_sgemm_nt_op, state);
}

void sgemm_is_correct_row_by_row(void **state)
{
    forced_op forced = force_subject(kpick_sgemm_op, *state);
    check_small_shapes(forced.op, 3);
    /* Rows long enough to be aligned first, from each offset in a vector. */
    for (int64_t n = 600; n < 616; n++)
        for (layout how = 0; how < LAYOUT_COUNT; how++)
            check_shape(forced.op, 1 + n % 2, n, 19, how);
    check_shape(forced.op, 5, 40, 95, LAYOUT_PADDED_AT_START);
    check_non_finite(forced.op, 3, 53, 13);
    kpick_context_destroy(forced.context);
}
