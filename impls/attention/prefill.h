/* Attention for a block of one head's queries, each in a lane of its own. Q and O are held
 * transposed, so both products broadcast single floats of K or V from where they lie, and the
 * softmax never crosses lanes. Include an instruction set's header first. */
#ifndef KPICK_IMPLS_ATTENTION_PREFILL_H
#define KPICK_IMPLS_ATTENTION_PREFILL_H

#include "attention/attention.h"
#include "attention/softmax.h"
#include "simd/lanes.h"

#define BLOCK_VECS ((size_t)VEC_REGISTERS / 8)
#define BLOCK_QUERIES (BLOCK_VECS * VEC_LANES)
#define PATCH_ROWS ((size_t)6) /* of BLOCK_VECS sums, in registers */
#define PREFILL_KEYS ((size_t)96)
#define PREFILL_MAX_HEAD_SIZE ((size_t)1024)

typedef struct {
    vec highest[BLOCK_VECS], totals[BLOCK_VECS];
    vec corrections[BLOCK_VECS]; /* what the latest tile's higher scores make of earlier sums */
    vec weights[PREFILL_KEYS * BLOCK_VECS];              /* first the tile's dot products */
    vec q_and_o[2 * PREFILL_MAX_HEAD_SIZE * BLOCK_VECS]; /* head_size rows of each */
} prefill_memory;

/* c = a b, plus c times `keep` if there is one. The rows of b and c are BLOCK_VECS apart. */
typedef struct {
    const float *a;
    size_t a_row, a_step; /* floats to the next row of a, and to the next in a row */
    size_t rows, depth;
    const vec *b, *keep;
    vec *c;
} product;

INLINE void multiply_patch(const product *job, size_t top, size_t rows, size_t vecs)
{
    vec sums[PATCH_ROWS * BLOCK_VECS], *c = job->c + top * BLOCK_VECS;
    const float *a = job->a + top * job->a_row;
    const vec *b = job->b;
    size_t a_row = job->a_row, a_step = job->a_step, depth = job->depth;
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < vecs; v++)
            sums[row * vecs + v] = vec_zero();
    }
    for (size_t step = 0; step < depth; step++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            vec factor = vec_splat(a[step * a_step + row * a_row]);
            UNROLL
            for (size_t v = 0; v < vecs; v++)
                sums[row * vecs + v] =
                    vec_fma(factor, b[step * BLOCK_VECS + v], sums[row * vecs + v]);
        }
    }
    const vec *keep = job->keep;
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < vecs; v++) {
            vec *to = c + row * BLOCK_VECS + v;
            *to = keep ? vec_fma(*to, keep[v], sums[row * vecs + v]) : sums[row * vecs + v];
        }
    }
}

INLINE void multiply_rows(const product *job, size_t vecs)
{
    size_t top = 0;
    for (; top + PATCH_ROWS <= job->rows; top += PATCH_ROWS)
        multiply_patch(job, top, PATCH_ROWS, vecs);
    for (; top + 2 <= job->rows; top += 2)
        multiply_patch(job, top, 2, vecs);
    if (top < job->rows)
        multiply_patch(job, top, 1, vecs);
}

static __attribute__((noinline)) void multiply(const product *job, size_t vecs)
{
    if (vecs == BLOCK_VECS) {
        multiply_rows(job, BLOCK_VECS);
        return;
    }
    product rest = *job;
    if (BLOCK_VECS > 2 && vecs >= 2) {
        multiply_rows(job, 2);
        rest.b += 2;
        rest.c += 2;
        rest.keep = job->keep ? job->keep + 2 : NULL;
    }
    if (vecs % 2)
        multiply_rows(&rest, 1);
}

/* Turns one vec's dot products into weights. Its first query sees `seen` of the tile's keys, which
 * may be below 0, and each later query one more. */
static void weigh_lanes(prefill_memory *memory, size_t v, size_t keys, ptrdiff_t seen, float scale)
{
    vec *weights = memory->weights + v, highest = memory->highest[v], totals = vec_zero();
    for (size_t key = 0; key < keys; key++) {
        ptrdiff_t blind = (ptrdiff_t)key + 1 - seen;
        vec scores = vec_mul(weights[key * BLOCK_VECS], vec_splat(scale));
        if (blind > 0)
            scores = vec_add(scores, hide_first(smaller((size_t)blind, VEC_LANES)));
        weights[key * BLOCK_VECS] = scores;
        highest = vec_max(highest, scores);
    }
    for (size_t key = 0; key < keys; key++) {
        weights[key * BLOCK_VECS] = vec_exp(vec_sub(weights[key * BLOCK_VECS], highest));
        totals = vec_add(totals, weights[key * BLOCK_VECS]);
    }
    memory->corrections[v] = vec_exp(vec_sub(memory->highest[v], highest));
    memory->totals[v] = vec_fma(memory->totals[v], memory->corrections[v], totals);
    memory->highest[v] = highest;
}

/* For the vecs from `first` to `end`, with some keys. */
static void prefill_tile(const attention_problem *block, prefill_memory *memory, size_t first,
                         size_t end, size_t start, size_t keys)
{
    vec *q = memory->q_and_o + first, *o = q + block->head_size * BLOCK_VECS;
    vec *weights = memory->weights + first;
    multiply(&(product){block->k + start * block->ldk, block->ldk, 1, keys, block->head_size, q,
                        NULL, weights},
             end - first);
    for (size_t v = first; v < end; v++)
        weigh_lanes(memory, v, keys,
                    (ptrdiff_t)attention_keys_seen(block, v * VEC_LANES) - (ptrdiff_t)start,
                    block->scale);
    multiply(&(product){block->v + start * block->ldv, 1, block->ldv, block->head_size, keys,
                        weights, start ? memory->corrections + first : NULL, o},
             end - first);
}

/* Up to VEC_LANES rows and columns. Lanes of `to` past the rows get zeros if it is `padded`. */
static void transpose_patch(const float *from, size_t from_ld, size_t rows, size_t columns,
                            float *to, size_t to_ld, bool padded)
{
    vec square[VEC_LANES];
    vec_mask read = vec_first(columns), written = vec_first(rows);
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++)
        square[i] = i < rows ? vec_load_masked(from + i * from_ld, read) : vec_zero();
    vec_transpose_square(square);
    UNROLL
    for (size_t i = 0; i < VEC_LANES; i++) {
        if (i < columns && (padded || rows == VEC_LANES))
            vec_store(to + i * to_ld, square[i]);
        else if (i < columns)
            vec_store_masked(to + i * to_ld, written, square[i]);
    }
}

static void transpose(const float *from, size_t from_ld, size_t rows, size_t columns, float *to,
                      size_t to_ld, bool padded)
{
    for (size_t i = 0; i < rows; i += VEC_LANES)
        for (size_t j = 0; j < columns; j += VEC_LANES)
            transpose_patch(from + i * from_ld + j, from_ld, smaller(rows - i, VEC_LANES),
                            smaller(columns - j, VEC_LANES), to + j * to_ld + i, to_ld, padded);
}

static void divide_by_totals(vec *o, size_t size, vec totals)
{
    float lanes[VEC_LANES];
    vec_store(lanes, totals);
    for (size_t i = 0; i < VEC_LANES; i++)
        lanes[i] = 1 / lanes[i];
    for (size_t i = 0; i < size; i++)
        o[i * BLOCK_VECS] = vec_mul(o[i * BLOCK_VECS], vec_load(lanes));
}

/* The block has one head, and at most BLOCK_QUERIES queries. */
static void prefill_block(const attention_problem *block, prefill_memory *memory)
{
    size_t size = block->head_size, vecs = round_up(block->queries, VEC_LANES) / VEC_LANES;
    vec *q = memory->q_and_o, *o = q + size * BLOCK_VECS;
    transpose(block->q, block->ldq, block->queries, size, (float *)q, BLOCK_QUERIES, true);
    for (size_t v = 0; v < vecs; v++) {
        memory->highest[v] = vec_splat(-INFINITY);
        memory->totals[v] = vec_zero();
    }
    /* Under the mask, the first half of the lanes has no use for the last keys. */
    size_t shared = attention_keys_seen(block, smaller(block->queries, BLOCK_QUERIES / 2) - 1);
    size_t tile = even_part(shared, PREFILL_KEYS, PATCH_ROWS);
    for (size_t start = 0; start < shared; start += tile)
        prefill_tile(block, memory, 0, vecs, start, smaller(shared - start, tile));
    if (shared < block->keys)
        prefill_tile(block, memory, BLOCK_VECS / 2, vecs, shared, block->keys - shared);
    for (size_t v = 0; v < vecs; v++)
        divide_by_totals(o + v, size, memory->totals[v]);
    transpose((float *)o, BLOCK_QUERIES, size, block->queries, block->o, block->ldo, false);
}

#endif
