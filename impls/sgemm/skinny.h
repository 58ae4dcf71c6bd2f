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
#include "sgemm/sgemm.h"

/* A patch, one row's sums and one float of A fill the registers. */
#define BAND_DEPTH ((size_t)(VEC_REGISTERS >= 32 ? 8 : 6))
#define PATCH_VECTORS ((size_t)(VEC_REGISTERS >= 32 ? 3 : 2))
#define PATCH_COLUMNS (PATCH_VECTORS * VEC_LANES)

#define BLOCK_ROWS ((size_t)64)
#define BLOCK_FLOATS (4096 * VEC_LANES) /* partial sums that stay in the L2 cache */
#define SCRATCH_BYTES (BLOCK_FLOATS * sizeof(float))

_Static_assert(BAND_DEPTH <= VEC_LANES, "one load takes a row of A across a band");

/* A block of C. Its sums form a panel for each whole patch, then one for each vector left over.
 * The panel that starts at column j is at sums + j * rows. */
typedef struct {
    size_t rows, columns;
    float *sums;
} block;

/* a holds BAND_DEPTH floats for each row. With one vector, the patch has `columns` columns. */
INLINE void add_patch(size_t depth, size_t vectors, size_t columns, size_t rows, const float *a,
                      const float *b, size_t ldb, float *sums)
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
    for (const float *end = a + rows * BAND_DEPTH; a < end; a += BAND_DEPTH) {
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
        sums += vectors * VEC_LANES;
    }
}

/* A band short of BAND_DEPTH is made up with zeros in both A and B, which add nothing. */
INLINE void add_band(size_t depth, block to, const float *a, size_t lda, const float *b, size_t ldb)
{
    /* Each row's store runs on into the next row's place, so the last needs room to spare. */
    float factors[BLOCK_ROWS * BAND_DEPTH + VEC_LANES];
    for (size_t i = 0; i < to.rows; i++)
        vec_store(factors + i * BAND_DEPTH, vec_load_masked(a + i * lda, vec_first(depth)));
    size_t j = 0;
    for (; j + PATCH_COLUMNS <= to.columns; j += PATCH_COLUMNS)
        add_patch(depth, PATCH_VECTORS, PATCH_COLUMNS, to.rows, factors, b + j, ldb,
                  to.sums + j * to.rows);
    for (; j < to.columns; j += VEC_LANES)
        add_patch(depth, 1, smaller(to.columns - j, VEC_LANES), to.rows, factors, b + j, ldb,
                  to.sums + j * to.rows);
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
    memset(to.sums, 0, to.rows * round_up(to.columns, VEC_LANES) * sizeof(float));
    for (; p + BAND_DEPTH <= k; p += BAND_DEPTH)
        add_band(BAND_DEPTH, to, a + p, lda, b + p * ldb, ldb);
    if (p < k)
        add_band(k - p, to, a + p, lda, b + p * ldb, ldb);
    store_block(to, problem->c + i * problem->ldc + j, problem->ldc, problem->accumulate);
}

static int multiply(const sgemm_problem *problem, void *pool)
{
    scratch buffer = scratch_borrow(pool, SCRATCH_BYTES);
    if (!buffer.memory)
        return KPICK_DECLINE;
    size_t m = problem->m, n = problem->n;
    size_t rows = even_part(m, BLOCK_ROWS, 1);
    size_t columns = even_part(n, BLOCK_FLOATS / rows, PATCH_COLUMNS);
    for (size_t j = 0; j < n; j += columns)
        for (size_t i = 0; i < m; i += rows)
            multiply_block(problem, i, j,
                           (block){smaller(m - i, rows), smaller(n - j, columns), buffer.memory});
    scratch_return(pool, buffer);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

#define SGEMM_SKINNY_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME "_skinny", .version = "2", .isa = VEC_ISA, .run = run,                    \
        .scratch_bytes = SCRATCH_BYTES, .general = true                                            \
    }

#endif
