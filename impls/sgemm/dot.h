/* sgemm_nt for few rows, for the instruction set whose header came first. Each element of C is the
 * dot product of two rows, so B is read in place and in order, four rows side by side. The lanes of
 * each sum are added up at the end. */
#ifndef KPICK_IMPLS_SGEMM_DOT_H
#define KPICK_IMPLS_SGEMM_DOT_H

#include <string.h>

#include "common/scratch.h"
#include "sgemm/prefetch.h"
#include "sgemm/sgemm.h"
#include "simd/lanes.h"

/* The sums of a strip of A with a quad of rows of B, and the vectors of one, fill the registers. */
#if VEC_REGISTERS >= 32
#define STRIP_ROWS ((size_t)7)
#define EACH_STRIP_HEIGHT(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#else
#define STRIP_ROWS ((size_t)3)
#define EACH_STRIP_HEIGHT(X) X(1) X(2) X(3)
#endif

#define PIECE_DEPTH ((size_t)768)   /* of B's four rows, to stay in L1 while the strips pass */
#define STREAM_AHEAD ((size_t)2048) /* bytes */
#define BLOCK_ROWS ((size_t)48)
#define BLOCK_FLOATS ((size_t)65536) /* of A, to stay in L2 */
#define SCRATCH_BYTES (BLOCK_FLOATS * sizeof(float))

/* A depth of `head` floats, then whole vectors, then `tail` floats. The head brings B's whole
 * vectors to an aligned address. */
typedef struct {
    size_t head, vectors, tail;
} cut;

/* Up to four rows of B, and the columns of C that they make. */
typedef struct {
    const float *b[QUAD]; /* the last row fills any spare places */
    size_t columns, apart;
    cut depth;
    size_t ahead,
        pace; /* bytes from each row to its next prefetch, and on from there; pace 0: none */
    size_t ldc;
    bool accumulate;
} piece;

INLINE cut cut_of(const float *b, size_t depth)
{
    size_t head = smaller(floats_to_alignment(b, VEC_LANES), depth);
    return (cut){head, (depth - head) / VEC_LANES, (depth - head) % VEC_LANES};
}

INLINE size_t steps_of(cut depth)
{
    return (depth.head > 0) + depth.vectors + (depth.tail > 0);
}

/* A strip holds a vector of each of its rows for each step. */
static void pack_strip(float *to, size_t rows, cut depth, const float *a, size_t lda)
{
    for (size_t r = 0; r < rows; r++) {
        const float *from = a + r * lda;
        float *at = to + r * VEC_LANES;
        if (depth.head) {
            vec_store(at, vec_load_masked(from, vec_first(depth.head)));
            from += depth.head;
            at += rows * VEC_LANES;
        }
        for (size_t v = 0; v < depth.vectors; v++, from += VEC_LANES, at += rows * VEC_LANES)
            vec_store(at, vec_load(from));
        if (depth.tail)
            vec_store(at, vec_load_masked(from, vec_first(depth.tail)));
    }
}

INLINE vec load_part(const float *from, size_t count)
{
    return count == VEC_LANES ? vec_load(from) : vec_load_masked(from, vec_first(count));
}

/* Seven rows' sums leave four registers, so they meet B two rows at a time. */
INLINE void add_step_in_halves(size_t rows, vec *sums, const float *a, const float *const b[QUAD],
                               size_t p, size_t count)
{
    UNROLL
    for (size_t j = 0; j < QUAD; j += 2) {
        vec first = load_part(b[j] + p, count), second = load_part(b[j + 1] + p, count);
        __asm__(""
                : "+r"(a)); /* or the compiler keeps A's vectors for the second half, and spills */
        UNROLL
        for (size_t r = 0; r < rows; r++) {
            vec factor = vec_load(a + r * VEC_LANES);
#ifdef __AVX512F__
            __asm__("" : "+v"(factor)); /* or each of its two uses loads it */
#endif
            sums[r * QUAD + j] = vec_fma(factor, first, sums[r * QUAD + j]);
            sums[r * QUAD + j + 1] = vec_fma(factor, second, sums[r * QUAD + j + 1]);
        }
    }
}

INLINE void add_step(size_t rows, vec *sums, const float *a, const float *const b[QUAD], size_t p,
                     size_t count)
{
    if (rows == 7) {
        add_step_in_halves(rows, sums, a, b, p, count);
        return;
    }
    vec factors[STRIP_ROWS];
    UNROLL
    for (size_t r = 0; r < rows; r++)
        factors[r] = vec_load(a + r * VEC_LANES);
    UNROLL
    for (size_t j = 0; j < QUAD; j++) {
        vec value = load_part(b[j] + p, count);
        UNROLL
        for (size_t r = 0; r < rows; r++)
            sums[r * QUAD + j] = vec_fma(factors[r], value, sums[r * QUAD + j]);
    }
}

INLINE void store_row(const piece *of, const float *totals, float *c)
{
    if (of->columns == QUAD && of->apart == 1) {
        typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));
        quad total, before = {0};
        memcpy(&total, totals, sizeof total);
        if (of->accumulate)
            memcpy(&before, c, sizeof before);
        total += before;
        memcpy(c, &total, sizeof total);
        return;
    }
    UNROLL
    for (size_t j = 0; j < QUAD; j++)
        if (j < of->columns)
            c[j * of->apart] = of->accumulate ? c[j * of->apart] + totals[j] : totals[j];
}

INLINE void multiply_strip(size_t rows, piece *of, const float *a, float *c)
{
    enum { MOST_SUMS = (STRIP_ROWS * QUAD + VEC_LANES - 1) / VEC_LANES * VEC_LANES };
    const float *const b[QUAD] = {of->b[0], of->b[1], of->b[2], of->b[3]};
    vec sums[MOST_SUMS];
    UNROLL
    for (size_t i = 0; i < MOST_SUMS; i += QUAD)
        sums[i] = sums[i + 1] = sums[i + 2] = sums[i + 3] = vec_zero();
    size_t p = of->depth.head, ahead = of->ahead, pace = of->pace;
    if (p) {
        add_step(rows, sums, a, b, 0, p % VEC_LANES);
        a += rows * VEC_LANES;
    }
    size_t end = p + of->depth.vectors * VEC_LANES;
    for (; pace && p + LINE_FLOATS <= end; ahead += pace) {
        UNROLL
        for (size_t j = 0; j < QUAD; j++)
            prefetch_line(TO_L2, b[j], ahead);
        for (size_t v = 0; v < LINE_FLOATS; v += VEC_LANES, p += VEC_LANES, a += rows * VEC_LANES)
            add_step(rows, sums, a, b, p, VEC_LANES);
    }
    of->ahead = ahead;
    for (; p < end; p += VEC_LANES, a += rows * VEC_LANES)
        add_step(rows, sums, a, b, p, VEC_LANES);
    if (of->depth.tail)
        add_step(rows, sums, a, b, p, of->depth.tail % VEC_LANES);

    float totals[MOST_SUMS];
    UNROLL
    for (size_t i = 0; i < rows * QUAD; i += VEC_LANES)
        vec_store(totals + i, sum_each(sums + i));
    UNROLL
    for (size_t r = 0; r < rows; r++)
        store_row(of, totals + r * QUAD, c + r * of->ldc);
}

#define DEFINE_STRIP(rows)                                                                         \
    static void multiply_strip_##rows(piece *of, const float *a, float *c)                         \
    {                                                                                              \
        multiply_strip(rows, of, a, c);                                                            \
    }
EACH_STRIP_HEIGHT(DEFINE_STRIP)

#define LIST_STRIP(rows) [rows] = multiply_strip_##rows,
static void (*const strip_of_height[])(piece *, const float *,
                                       float *) = {EACH_STRIP_HEIGHT(LIST_STRIP)};

/* A, packed a piece's depth at a time, in strips of which the first few are one row higher. */
typedef struct {
    float *values;
    size_t depth, strips, height, higher;
} packed_rows;

static packed_rows pack_rows(const sgemm_problem *block, float *to)
{
    size_t m = block->m, k = block->k, strips = (m + STRIP_ROWS - 1) / STRIP_ROWS;
    packed_rows a = {to, strips == 1 ? k : even_part(k, PIECE_DEPTH, VEC_LANES), strips, m / strips,
                     m % strips};
    for (size_t p = 0; p < k; p += a.depth) {
        cut depth = cut_of(block->b + p, smaller(k - p, a.depth));
        for (size_t s = 0, i = 0; s < strips; s++) {
            size_t rows = a.height + (s < a.higher);
            pack_strip(to, rows, depth, block->a + i * block->lda + p, block->lda);
            to += rows * steps_of(depth) * VEC_LANES;
            i += rows;
        }
    }
    return a;
}

/* Makes column j of C and the next three that are `apart`, as far as there are any. */
INLINE void multiply_columns(const sgemm_problem *block, const packed_rows *a, size_t j,
                             size_t apart, size_t pace)
{
    size_t n = block->n, k = block->k, ldb = block->ldb;
    piece of = {.columns = smaller(n - j, QUAD), .apart = apart, .pace = pace, .ldc = block->ldc};
    const float *strip = a->values;
    for (size_t p = 0; p < k; p += a->depth) {
        of.depth = cut_of(block->b + p, smaller(k - p, a->depth));
        UNROLL
        for (size_t q = 0; q < QUAD; q++)
            of.b[q] = block->b + smaller(j + q * apart, n - 1) * ldb + p;
        of.ahead =
            (p + a->depth < k ? a->depth : (apart == 1 ? QUAD : 1) * ldb - p) * sizeof(float);
        if (a->strips == 1 && ldb == k)
            of.ahead = smaller(of.ahead, STREAM_AHEAD);
        of.accumulate = p > 0 || block->accumulate;
        float *c = block->c + j;
        for (size_t s = 0; s < a->strips; s++) {
            size_t rows = a->height + (s < a->higher);
            strip_of_height[rows](&of, strip, c);
            strip += rows * steps_of(of.depth) * VEC_LANES;
            c += rows * of.ldc;
        }
    }
}

/* From four rows the arithmetic leaves load slots free, so prefetching pays on a smaller B. */
static bool is_worth_prefetching(const sgemm_problem *problem)
{
    size_t bytes = problem->n * problem->k * sizeof(float);
    return sgemm_outgrows_caches(problem) || (problem->m >= 4 && bytes >= (size_t)8 << 20);
}

/* One or two strips read B as fast as it comes, in four long streams. Several share the prefetching
 * of the next piece. */
static void multiply_block(const sgemm_problem *block, float *scratch_floats, bool prefetches)
{
    packed_rows a = pack_rows(block, scratch_floats);
    size_t pace =
        a.strips > 1 || prefetches ? (LINE_FLOATS * sizeof(float) + a.strips - 1) / a.strips : 0;
    size_t apart = a.strips <= 2 ? sgemm_stream_rows(block->n, QUAD) : 0;
    for (size_t j = 0; j < apart; j++)
        multiply_columns(block, &a, j, apart, pace);
    for (size_t j = QUAD * apart; j < block->n; j += QUAD)
        multiply_columns(block, &a, j, 1, pace);
}

static int multiply(const sgemm_problem *problem, void *pool)
{
    scratch buffer = scratch_borrow(pool, SCRATCH_BYTES);
    if (!buffer.memory)
        return KPICK_DECLINE;
    size_t m = problem->m, k = problem->k, rows = even_part(m, BLOCK_ROWS, 1);
    /* An eighth is left for the zeros that fill out each head and tail. */
    size_t depth = even_part(k, BLOCK_FLOATS / 8 * 7 / rows, VEC_LANES);
    for (size_t i = 0; i < m; i += rows) {
        for (size_t p = 0; p < k; p += depth) {
            sgemm_problem block = sgemm_part(problem, i, 0, p);
            block.m = smaller(m - i, rows);
            block.k = smaller(k - p, depth);
            multiply_block(&block, buffer.memory, is_worth_prefetching(problem));
        }
    }
    scratch_return(pool, buffer);
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_nt_run(args, launch, multiply);
}

#define SGEMM_NT_DOT_IMPL                                                                          \
    {                                                                                              \
        .name = VEC_NAME "_dot", .version = "5", .isa = VEC_ISA, .run = run,                       \
        .scratch_bytes = SCRATCH_BYTES, .general = true                                            \
    }

#endif
