/* sgemm for few rows, for the instruction set whose header came first. With so little use of each
 * float of B, packing it would cost more than the arithmetic. Instead B is read once, a band of
 * rows side by side, and each patch of the band stays in registers while every row of A meets it.
 *
 * The partial sums live in scratch, in the order visited. In C itself, rows a multiple of 4 KiB
 * apart would all compete for one set of the L1 cache. */
#ifndef KPICK_IMPLS_SGEMM_SKINNY_H
#define KPICK_IMPLS_SGEMM_SKINNY_H

#include <string.h>

#include "common/scratch.h"
#include "sgemm/prefetch.h"
#include "sgemm/sgemm.h"

/* A patch, one row's sums and one float of A fill the registers. */
#define BAND_DEPTH (VEC_LANES < 8 ? VEC_LANES : VEC_REGISTERS >= 32 ? 8 : 6)
#define PATCH_VECTORS ((size_t)(VEC_REGISTERS >= 32 ? 3 : 2))
#define PATCH_COLUMNS (PATCH_VECTORS * VEC_LANES)

#define FEW_ROWS ((size_t)8) /* up to here, loading B takes about as long as the arithmetic */
#define NEAR ((size_t)96)    /* floats ahead in the band, for a prefetch to L1 */

#define BLOCK_ROWS ((size_t)64)
#define BLOCK_FLOATS (4096 * VEC_LANES) /* partial sums that stay in the L2 cache */
#define SCRATCH_BYTES ((BLOCK_FLOATS + 2 * BLOCK_ROWS * VEC_LANES) * sizeof(float))

_Static_assert(BAND_DEPTH <= VEC_LANES, "one load takes a row of A across a band");

/* A block of C. Its sums form a panel for each whole patch, then one for each vector left over.
 * The panel that starts at column j is at sums + j * rows. */
typedef struct {
    size_t rows, columns;
    size_t
        head; /* columns in a panel before all those, which brings the rest of B into alignment */
    float *sums;
} block;

INLINE block past_head(block whole)
{
    return (block){whole.rows, whole.columns - whole.head, 0, whole.sums + whole.rows * VEC_LANES};
}

INLINE void add_to_row(size_t vectors, vec patch[BAND_DEPTH][PATCH_VECTORS], const float *a,
                       float *sums)
{
    vec row[PATCH_VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        row[v] = vec_load(sums + v * VEC_LANES);
    UNROLL
    for (size_t p = 0; p < BAND_DEPTH; p++) {
        vec factor = vec_splat(a[p]);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            row[v] = vec_fma(factor, patch[p][v], row[v]);
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        vec_store(sums + v * VEC_LANES, row[v]);
}

/* a holds BAND_DEPTH floats for each row. With one vector, the patch has `columns` columns.
 * Prefetches the patch that is `ahead` floats on, a row of it before each row of A. */
INLINE void add_patch(size_t depth, size_t vectors, size_t columns, size_t rows, const float *a,
                      const float *b, size_t ldb, float *sums, cache_level level, size_t ahead)
{
    vec patch[BAND_DEPTH][PATCH_VECTORS];
    UNROLL
    for (size_t p = 0; p < BAND_DEPTH; p++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            if (p >= depth)
                patch[p][v] = vec_zero();
            else if (vectors == 1)
                patch[p][v] = vec_load_masked(b + p * ldb, vec_first(columns));
            else
                patch[p][v] = vec_load(b + p * ldb + v * VEC_LANES);
        }
    }
    const float *end = a + rows * BAND_DEPTH;
    for (size_t p = 0; level != TO_NOWHERE && p < BAND_DEPTH; p++) {
        prefetch(level, b, ahead + p * ldb, PATCH_COLUMNS);
        if (a < end) {
            add_to_row(vectors, patch, a, sums);
            a += BAND_DEPTH;
            sums += vectors * VEC_LANES;
        }
    }
    for (; a < end; a += BAND_DEPTH, sums += vectors * VEC_LANES)
        add_to_row(vectors, patch, a, sums);
}

/* A band short of BAND_DEPTH is made up with zeros in both A and B, which add nothing. */
INLINE void add_band(size_t depth, cache_level level, block to, const float *a, size_t lda,
                     const float *b, size_t ldb)
{
    /* Each row's store runs on into the next row's place, so the last needs room to spare. */
    float factors[BLOCK_ROWS * BAND_DEPTH + VEC_LANES];
    for (size_t i = 0; i < to.rows; i++)
        vec_store(factors + i * BAND_DEPTH, vec_load_masked(a + i * lda, vec_first(depth)));
    if (to.head) {
        add_patch(depth, 1, to.head, to.rows, factors, b, ldb, to.sums, TO_NOWHERE, 0);
        b += to.head;
        to = past_head(to);
    }
    size_t j = 0;
    for (; j + PATCH_COLUMNS <= to.columns; j += PATCH_COLUMNS) {
        size_t ahead = BAND_DEPTH * ldb;
        if (level == TO_L1)
            ahead = j + NEAR < to.columns ? NEAR : ahead + NEAR - to.columns;
        add_patch(depth, PATCH_VECTORS, PATCH_COLUMNS, to.rows, factors, b + j, ldb,
                  to.sums + j * to.rows, level, ahead);
    }
    for (; j < to.columns; j += VEC_LANES)
        add_patch(depth, 1, smaller(to.columns - j, VEC_LANES), to.rows, factors, b + j, ldb,
                  to.sums + j * to.rows, TO_NOWHERE, 0);
}

static void store_block(block from, float *c, size_t ldc, bool accumulate)
{
    for (size_t i = 0; i < from.rows; i++, c += ldc) {
        size_t j = 0;
        for (; j + PATCH_COLUMNS <= from.columns; j += PATCH_COLUMNS) {
            UNROLL
            for (size_t v = 0; v < PATCH_COLUMNS; v += VEC_LANES)
                vec_store(c + j + v,
                          vec_add(accumulate ? vec_load(c + j + v) : vec_zero(),
                                  vec_load(from.sums + j * from.rows + i * PATCH_COLUMNS + v)));
        }
        for (; j < from.columns; j += VEC_LANES) {
            vec_mask mask = vec_first(smaller(from.columns - j, VEC_LANES));
            vec_store_masked(c + j, mask,
                             vec_add(accumulate ? vec_load_masked(c + j, mask) : vec_zero(),
                                     vec_load(from.sums + j * from.rows + i * VEC_LANES)));
        }
    }
}

/* The block's first element is at row i, column j of C. */
static void multiply_block(const sgemm_problem *problem, size_t i, size_t j, block to)
{
    size_t k = problem->k, lda = problem->lda, ldb = problem->ldb, p = 0;
    const float *a = problem->a + i * lda, *b = problem->b + j;
    size_t width = round_up(to.head, VEC_LANES) + round_up(to.columns - to.head, VEC_LANES);
    memset(to.sums, 0, to.rows * width * sizeof(float));
    for (; p + BAND_DEPTH <= k; p += BAND_DEPTH) {
        if (to.rows > FEW_ROWS)
            add_band(BAND_DEPTH, TO_L1, to, a + p, lda, b + p * ldb, ldb);
        else if (sgemm_outgrows_caches(problem))
            add_band(BAND_DEPTH, TO_L2, to, a + p, lda, b + p * ldb, ldb);
        else
            add_band(BAND_DEPTH, TO_NOWHERE, to, a + p, lda, b + p * ldb, ldb);
    }
    if (p < k)
        add_band(k - p, TO_NOWHERE, to, a + p, lda, b + p * ldb, ldb);
    float *c = problem->c + i * problem->ldc + j;
    store_block((block){to.rows, to.head, 0, to.sums}, c, problem->ldc, problem->accumulate);
    store_block(to.head ? past_head(to) : to, c + to.head, problem->ldc, problem->accumulate);
}

/* A head costs one more vector in each row of C, and spares each load of B a second cache line. */
static size_t head_of(const sgemm_problem *problem, size_t columns)
{
    bool pays = problem->ldb % VEC_LANES == 0 && columns >= 2 * problem->m * VEC_LANES;
    return pays ? floats_to_alignment(problem->b, VEC_LANES) : 0;
}

static int multiply(const sgemm_problem *problem, void *pool)
{
    scratch buffer = scratch_borrow(pool, SCRATCH_BYTES);
    if (!buffer.memory)
        return KPICK_DECLINE;
    size_t m = problem->m, n = problem->n;
    size_t rows = even_part(m, BLOCK_ROWS, 1);
    size_t columns = even_part(n, BLOCK_FLOATS / rows, PATCH_COLUMNS);
    for (size_t j = 0; j < n; j += columns) {
        size_t width = smaller(n - j, columns);
        for (size_t i = 0; i < m; i += rows)
            multiply_block(
                problem, i, j,
                (block){smaller(m - i, rows), width, head_of(problem, width), buffer.memory});
    }
    scratch_return(pool, buffer);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

#define SGEMM_SKINNY_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME "_skinny", .version = "4", .isa = VEC_ISA, .run = run,                    \
        .scratch_bytes = SCRATCH_BYTES, .general = true                                            \
    }

#endif
