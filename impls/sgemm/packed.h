/* sgemm and sgemm_nt for many rows, for the instruction set whose header came first. A block of B
 * is packed to stay in the L2 cache, and strips of register tiles sweep it. A strip's rows of A are
 * read in order, so packing or prefetching them costs more than it saves. */
#ifndef KPICK_IMPLS_SGEMM_PACKED_H
#define KPICK_IMPLS_SGEMM_PACKED_H

#include "common/scratch.h"
#include "linear/linear.h"
#include "sgemm/prefetch.h"
#include "sgemm/sgemm.h"
#include "sgemm/tile.h"
#include "simd/lanes.h"

#define BLOCK_DEPTH ((size_t)(VEC_REGISTERS >= 32 ? 512 : 384))
#define BLOCK_TILES ((size_t)(VEC_REGISTERS >= 32 ? 4 : 6))
#define BLOCK_COLUMNS (BLOCK_TILES * TILE_COLUMNS)
#define SCRATCH_BYTES (BLOCK_DEPTH * BLOCK_COLUMNS * sizeof(float))
#define STREAMS ((size_t)8) /* rows of B packed side by side */

/* A block of B: a panel for each whole tile, then a zero-padded one for each vector left over.
 * The panel that starts at column j is at panels + j * depth. */
typedef struct {
    size_t depth, columns;
    float *panels;
} block;

/* The rows of A and C that one strip of tiles works on. */
typedef struct {
    const float *a;
    float *c;
    size_t lda, ldc;
    bool accumulate;
} strip;

static void pack_block(block to, const float *b, size_t ldb)
{
    for (size_t first = 0; first < to.depth; first += STREAMS) {
        size_t end = smaller(first + STREAMS, to.depth), j = 0;
        for (; j + TILE_COLUMNS <= to.columns; j += TILE_COLUMNS) {
            for (size_t p = first; p < end; p++) {
                const float *from = b + p * ldb + j;
                if (p + STREAMS < to.depth)
                    prefetch(TO_L1, from, STREAMS * ldb, TILE_COLUMNS);
                UNROLL
                for (size_t v = 0; v < TILE_COLUMNS; v += VEC_LANES)
                    vec_store(to.panels + j * to.depth + p * TILE_COLUMNS + v, vec_load(from + v));
            }
        }
        for (; j < to.columns; j += VEC_LANES) {
            vec_mask mask = vec_first(smaller(to.columns - j, VEC_LANES));
            for (size_t p = first; p < end; p++)
                vec_store(to.panels + j * to.depth + p * VEC_LANES,
                          vec_load_masked(b + p * ldb + j, mask));
        }
    }
}

/* Turns `columns` rows of `depth` floats into `depth` rows of a panel that is `width` wide. */
INLINE void pack_square(float *to, size_t width, const float *b, size_t ldb, size_t columns,
                        size_t depth)
{
    vec rows[VEC_LANES];
    UNROLL
    for (size_t j = 0; j < VEC_LANES; j++) {
        if (j >= columns)
            rows[j] = vec_zero();
        else if (depth < VEC_LANES)
            rows[j] = vec_load_masked(b + j * ldb, vec_first(depth));
        else
            rows[j] = vec_load(b + j * ldb);
        prefetch(TO_L2, b, (j + VEC_LANES) * ldb, 1);
    }
    vec_transpose_square(rows);
    UNROLL
    for (size_t p = 0; p < VEC_LANES; p++)
        if (p < depth)
            vec_store(to + p * width, rows[p]);
}

static void pack_transposed_block(block to, const float *b, size_t ldb)
{
    size_t in_tiles = to.columns - to.columns % TILE_COLUMNS;
    for (size_t j = 0; j < to.columns; j += VEC_LANES) {
        size_t width = j < in_tiles ? TILE_COLUMNS : VEC_LANES, p = 0;
        size_t columns = smaller(to.columns - j, VEC_LANES);
        float *panel = to.panels + (j - j % width) * to.depth + j % width;
        for (; columns == VEC_LANES && p + VEC_LANES <= to.depth; p += VEC_LANES)
            pack_square(panel + p * width, width, b + j * ldb + p, ldb, VEC_LANES, VEC_LANES);
        for (; p < to.depth; p += VEC_LANES)
            pack_square(panel + p * width, width, b + j * ldb + p, ldb, columns,
                        smaller(to.depth - p, VEC_LANES));
    }
}

INLINE void multiply_tile(tile_form form, const block *from, const strip *in, size_t j)
{
    size_t depth = from->depth, lda = in->lda, ldc = in->ldc;
    const float *a = in->a, *panel = from->panels + j * depth;
    float *c = in->c + j;
    /* From a line's end, since an unaligned tile shares its first line with the tile before. */
    if (!form.masked)
        for (size_t r = 0; r < form.rows; r++)
            prefetch(TO_L1, c, r * ldc + LINE_FLOATS - 1, TILE_COLUMNS);
    tile sums;
    tile_clear(&sums, form);
#pragma GCC unroll 4
    for (size_t p = 0; p < depth; p++)
        tile_step(&sums, form, a + p, lda, panel + p * form.vectors * VEC_LANES);
    if (in->accumulate)
        tile_add(&sums, form, c, ldc);
    tile_store(&sums, form, c, ldc);
}

INLINE void multiply_strip(size_t rows, const block *from, const strip *in)
{
    size_t j = 0;
    for (; j + TILE_COLUMNS <= from->columns; j += TILE_COLUMNS)
        multiply_tile(tile_whole(rows), from, in, j);
    for (; j < from->columns; j += VEC_LANES)
        multiply_tile(tile_edge(rows, smaller(from->columns - j, VEC_LANES)), from, in, j);
}

#define DEFINE_STRIP(rows)                                                                         \
    static void multiply_strip_##rows(const block *from, const strip *in)                          \
    {                                                                                              \
        multiply_strip(rows, from, in);                                                            \
    }
EACH_TILE_HEIGHT(DEFINE_STRIP)

#define LIST_STRIP(rows) [rows] = multiply_strip_##rows,
static void (*const strip_of_height[])(const block *,
                                       const strip *) = {EACH_TILE_HEIGHT(LIST_STRIP)};

/* The last two strips share what is left: a very low tile cannot keep the FMA units busy. */
INLINE size_t next_height(size_t rows_left)
{
    if (rows_left <= TILE_ROWS)
        return rows_left;
    return rows_left < 2 * TILE_ROWS ? (rows_left + 1) / 2 : TILE_ROWS;
}

/* The block's first element is for term p of column j of C. */
static void multiply_block(const sgemm_problem *problem, size_t p, size_t j, block from)
{
    const float *b = sgemm_part(problem, 0, j, p).b;
    if (problem->transposed)
        pack_transposed_block(from, b, problem->ldb);
    else
        pack_block(from, b, problem->ldb);
    for (size_t i = 0; i < problem->m;) {
        size_t rows = next_height(problem->m - i);
        strip in = {
            .a = problem->a + i * problem->lda + p,
            .c = problem->c + i * problem->ldc + j,
            .lda = problem->lda,
            .ldc = problem->ldc,
            .accumulate = p > 0 || problem->accumulate,
        };
        strip_of_height[rows](&from, &in);
        i += rows;
    }
}

/* A constant B is packed once, as linear packs its weights. */
static int multiply_by_constant(const sgemm_problem *problem)
{
    linear_problem same = {
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .ldx = problem->lda,
        .ldw = problem->ldb,
        .ldy = problem->ldc,
        .x = problem->a,
        .y = problem->c,
        .constant = problem->constant,
        .w = (const char *)problem->b,
        .transposed = problem->transposed,
        .accumulate = problem->accumulate,
    };
    return VEC_NAMED(linear_multiply)(&same, NULL);
}

static int multiply(const sgemm_problem *problem, void *pool)
{
    if (problem->constant && multiply_by_constant(problem) == 0)
        return 0;
    scratch buffer = scratch_borrow(pool, SCRATCH_BYTES);
    if (!buffer.memory)
        return KPICK_DECLINE;
    size_t n = problem->n, k = problem->k;
    size_t depth = even_part(k, BLOCK_DEPTH, 1);
    size_t columns = even_part(n, BLOCK_COLUMNS, TILE_COLUMNS);
    for (size_t j = 0; j < n; j += columns)
        for (size_t p = 0; p < k; p += depth)
            multiply_block(problem, p, j,
                           (block){smaller(k - p, depth), smaller(n - j, columns), buffer.memory});
    scratch_return(pool, buffer);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

static inline int run_transposed(void *args, const kpick_launch *launch)
{
    return sgemm_nt_run(args, launch, multiply);
}

#define SGEMM_NT_PACKED_IMPL                                                                       \
    {                                                                                              \
        .name = VEC_NAME "_packed", .version = "3", .isa = VEC_ISA, .run = run_transposed,         \
        .scratch_bytes = SCRATCH_BYTES                                                             \
    }

#define SGEMM_PACKED_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME "_packed", .version = "4", .isa = VEC_ISA, .run = run,                    \
        .scratch_bytes = SCRATCH_BYTES                                                             \
    }

#endif
