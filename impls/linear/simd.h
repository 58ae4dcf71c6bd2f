/* linear on packed panels, for the instruction set whose header came first. */
#ifndef KPICK_IMPLS_LINEAR_SIMD_H
#define KPICK_IMPLS_LINEAR_SIMD_H

#include "linear/linear.h"
#include "sgemm/prefetch.h"
#include "sgemm/tile.h"

#define LINE_BYTES ((size_t)64)
#define PANEL_VECTORS (PANEL_COLUMNS / VEC_LANES)

INLINE vec load_weights(const char *from, kpick_dtype dtype)
{
    const void *at = from;
    return dtype == KPICK_F32   ? vec_load(at)
           : dtype == KPICK_F16 ? vec_load_f16(at)
                                : vec_load_bf16(at);
}

/* Stores a vector of sums at row i and column j of Y, as far as Y has columns. `is_first`: they are
 * the first terms of their sums. */
INLINE void store_sums(const linear_problem *problem, size_t i, size_t j, bool is_first, vec sums)
{
    if (j >= problem->n)
        return;
    float *y = problem->y + i * problem->ldy + j;
    bool is_whole = j + VEC_LANES <= problem->n;
    vec_mask mask = vec_first(is_whole ? VEC_LANES : problem->n - j);
    if (is_first && problem->bias)
        sums = vec_add(sums, vec_load_masked(problem->bias + j, mask));
    if (!is_first || problem->accumulate)
        sums = vec_add(sums, is_whole ? vec_load(y) : vec_load_masked(y, mask));
    if (is_whole)
        vec_store(y, sums);
    else
        vec_store_masked(y, mask, sums);
}

/* ---- One row: reading W is all the cost, and a core reads several streams faster than one. ----
 */

#define STREAMS ((size_t)(VEC_LANES == 16 ? 4 : 2))
#define STREAM_AHEAD ((size_t)2048) /* bytes */

/* Panels `first`, `first + apart` and so on. */
INLINE void stream_panels(const linear_problem *problem, kpick_dtype dtype, size_t streams,
                          size_t first, size_t apart)
{
    const size_t size = dtype_bytes(dtype), row_bytes = PANEL_COLUMNS * size, k = problem->k;
    const char *row = problem->panels + first * k * row_bytes;
    size_t gap = apart * k * row_bytes;
    vec sums[STREAMS][PANEL_VECTORS];
    UNROLL
    for (size_t s = 0; s < streams; s++) {
        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            sums[s][v] = vec_zero();
    }
    for (size_t p = 0; p < k; p++, row += row_bytes) {
        vec factor = vec_splat(problem->x[p]);
        UNROLL
        for (size_t s = 0; s < streams; s++) {
            UNROLL
            for (size_t at = 0; at < row_bytes; at += LINE_BYTES)
                prefetch_line(TO_L2, row + s * gap, STREAM_AHEAD + at);
            UNROLL
            for (size_t v = 0; v < PANEL_VECTORS; v++)
                sums[s][v] = vec_fma(
                    factor, load_weights(row + s * gap + v * VEC_LANES * size, dtype), sums[s][v]);
        }
    }
    UNROLL
    for (size_t s = 0; s < streams; s++) {
        UNROLL
        for (size_t v = 0; v < PANEL_VECTORS; v++)
            store_sums(problem, 0, (first + s * apart) * PANEL_COLUMNS + v * VEC_LANES, true,
                       sums[s][v]);
    }
}

INLINE void multiply_row(const linear_problem *problem, kpick_dtype dtype)
{
    size_t count = panel_count(problem), apart = count / STREAMS;
    for (size_t i = 0; i < apart; i++)
        stream_panels(problem, dtype, STREAMS, i, apart);
    for (size_t i = apart * STREAMS; i < count; i++)
        stream_panels(problem, dtype, 1, i, 0);
}

/* ---- More rows: tiles sweep a piece of a panel, and share the prefetching of the next. ---- */

#define PIECE_DEPTH ((size_t)768)
#define BLOCK_ROWS ((size_t)512)

typedef struct {
    const char *weights;
    size_t first_term, depth;
    size_t ahead, pace; /* bytes from the weights to the next prefetch, and on from there */
} piece;

INLINE size_t prefetches_in_step(kpick_dtype dtype)
{
    return (TILE_COLUMNS * dtype_bytes(dtype) + LINE_BYTES - 1) / LINE_BYTES;
}

/* The tile at row i and column j of Y. */
INLINE void multiply_tile(const linear_problem *problem, kpick_dtype dtype, size_t rows, piece *of,
                          size_t i, size_t j)
{
    const size_t size = dtype_bytes(dtype), ldx = problem->ldx, pace = of->pace;
    const float *x = problem->x + i * ldx + of->first_term, *end = x + of->depth;
    const char *row = of->weights + j % PANEL_COLUMNS * size;
    size_t ahead = of->ahead;
    for (size_t r = 0; r < rows; r++)
        prefetch(TO_L1, problem->y, (i + r) * problem->ldy + j, TILE_COLUMNS);
    tile t;
    tile_clear(&t, tile_whole(rows));
#pragma GCC unroll 2
    for (; x < end; x++, row += PANEL_COLUMNS * size) {
        UNROLL
        for (size_t count = 0; count < prefetches_in_step(dtype); count++, ahead += pace)
            prefetch_line(TO_L2, of->weights, ahead);
        vec weights[TILE_VECTORS];
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            weights[v] = load_weights(row + v * VEC_LANES * size, dtype);
        tile_add_product(&t, tile_whole(rows), x, ldx, weights);
    }
    of->ahead = ahead;
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        UNROLL
        for (size_t v = 0; v < TILE_VECTORS; v++)
            store_sums(problem, i + r, j + v * VEC_LANES, of->first_term == 0, t.sums[r][v]);
    }
}

typedef void tile_kernel(const linear_problem *problem, piece *of, size_t i, size_t j);

#define DEFINE_TILE(rows, dtype)                                                                   \
    static void tile_##rows##_##dtype(const linear_problem *problem, piece *of, size_t i,          \
                                      size_t j)                                                    \
    {                                                                                              \
        multiply_tile(problem, KPICK_##dtype, rows, of, i, j);                                     \
    }
#define DEFINE_TILES(rows) DEFINE_TILE(rows, F32) DEFINE_TILE(rows, F16) DEFINE_TILE(rows, BF16)
EACH_TILE_HEIGHT(DEFINE_TILES)

#define LIST_TILES(rows)                                                                           \
    [rows] = {[KPICK_F32] = tile_##rows##_F32,                                                     \
              [KPICK_F16] = tile_##rows##_F16,                                                     \
              [KPICK_BF16] = tile_##rows##_BF16},
static tile_kernel *const tile_for[][KPICK_BF16 + 1] = {EACH_TILE_HEIGHT(LIST_TILES)};

/* Rows `top` up to `bottom`, in strips of nearly one height. */
static void multiply_rows(const linear_problem *problem, size_t top, size_t bottom)
{
    size_t k = problem->k, row_bytes = PANEL_COLUMNS * dtype_bytes(problem->dtype);
    size_t strips = (bottom - top + TILE_ROWS - 1) / TILE_ROWS,
           depth = even_part(k, PIECE_DEPTH, 1);
    size_t height = (bottom - top) / strips, higher = (bottom - top) % strips;
    size_t prefetches = strips * PANEL_COLUMNS / TILE_COLUMNS * prefetches_in_step(problem->dtype);
    piece of = {.weights = problem->panels, .pace = (row_bytes + prefetches - 1) / prefetches};
    for (size_t left = 0; left < problem->n; left += PANEL_COLUMNS) {
        size_t right = smaller(left + PANEL_COLUMNS, problem->n);
        for (of.first_term = 0; of.first_term < k; of.first_term += depth) {
            of.depth = smaller(k - of.first_term, depth);
            of.ahead = strips == 1 ? STREAM_AHEAD : of.depth * row_bytes;
            for (size_t s = 0, i = top; s < strips; i += height + (s++ < higher))
                for (size_t j = left; j < right; j += TILE_COLUMNS)
                    tile_for[height + (s < higher)][problem->dtype](problem, &of, i, j);
            of.weights += of.depth * row_bytes;
        }
    }
}

int VEC_NAMED(linear_multiply)(const linear_problem *given, void *user)
{
    (void)user;
    linear_problem problem = *given;
    if (!given->panels && !(problem.panels = linear_hold_panels(given, NULL, 1)))
        return KPICK_DECLINE;
    size_t rows = even_part(problem.m, BLOCK_ROWS, TILE_ROWS);
    if (problem.m > 1)
        for (size_t top = 0; top < problem.m; top += rows)
            multiply_rows(&problem, top, smaller(top + rows, problem.m));
    else if (problem.dtype == KPICK_F32)
        multiply_row(&problem, KPICK_F32);
    else if (problem.dtype == KPICK_F16)
        multiply_row(&problem, KPICK_F16);
    else
        multiply_row(&problem, KPICK_BF16);
    if (!given->panels)
        kpick_constant_release(problem.constant, problem.panels);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return linear_run(args, launch, VEC_NAMED(linear_multiply));
}

#define LINEAR_SIMD_IMPL                                                                           \
    {                                                                                              \
        .name = VEC_NAME, .version = "1", .isa = VEC_ISA, .run = run, .general = true              \
    }

#endif
