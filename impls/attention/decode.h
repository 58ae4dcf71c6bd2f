/* Attention for a few queries, where reading K and V is most of the cost. Heads go side by side and
 * a tile of keys is cut in four, so that both are read in four long streams, which the hardware
 * prefetches best. The output rows hold the running sums, so any head size fits. Include an
 * instruction set's header first. */
#ifndef KPICK_IMPLS_ATTENTION_DECODE_H
#define KPICK_IMPLS_ATTENTION_DECODE_H

#include <string.h>

#include "attention/attention.h"
#include "attention/softmax.h"
#include "simd/across.h"
#include "simd/lanes.h"

#define DECODE_PAIRS ((size_t)32) /* of a head and a query, under way at once */
#define DECODE_KEYS ((size_t)128) /* between updates of the softmax */

/* One query of one head. */
typedef struct {
    vec highest;                /* score so far, in each lane */
    vec totals;                 /* of the weights so far */
    float weights[DECODE_KEYS]; /* of the latest tile, as they are read; first its dot products */
    const float *q, *k, *v;
    float *o;
    size_t keys;    /* that it sees */
    size_t in_tile; /* of those */
} decode_pair;

/* Four rows of a tile: one from each stream, or the last few, of which the last fills any gap. */
typedef struct {
    const float *rows[QUAD];
} row_quad;

INLINE row_quad quad_at(const float *tile, size_t ld, size_t count, size_t step)
{
    size_t apart = count / QUAD;
    row_quad quad;
    UNROLL
    for (size_t j = 0; j < QUAD; j++)
        quad.rows[j] =
            tile + ld * (step < apart ? step + j * apart : smaller(QUAD * apart + j, count - 1));
    return quad;
}

INLINE void dot_with_keys(const float *q, row_quad keys, size_t size, float *out)
{
    vec dots[QUAD] = {vec_zero(), vec_zero(), vec_zero(), vec_zero()};
    size_t i = 0;
    for (; i + VEC_LANES <= size; i += VEC_LANES) {
        vec part = vec_load(q + i);
        UNROLL
        for (size_t j = 0; j < QUAD; j++)
            dots[j] = vec_fma(part, vec_load(keys.rows[j] + i), dots[j]);
    }
    if (i < size) {
        vec_mask rest = vec_first(size - i);
        vec part = vec_load_masked(q + i, rest);
        UNROLL
        for (size_t j = 0; j < QUAD; j++)
            dots[j] = vec_fma(part, vec_load_masked(keys.rows[j] + i, rest), dots[j]);
    }
    vec sums = add_lane_pairs(add_lane_pairs(dots[0], dots[1]), add_lane_pairs(dots[2], dots[3]));
    UNROLL
    for (size_t quads = VEC_QUADS; quads > 1; quads /= 2)
        sums = add_quad_pairs(sums, sums);
    memcpy(out, &sums, QUAD * sizeof *out);
}

static void scale_floats(float *values, size_t count, vec factor)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES)
        vec_store(values + i, vec_mul(vec_load(values + i), factor));
    if (i < count) {
        vec_mask rest = vec_first(count - i);
        vec_store_masked(values + i, rest, vec_mul(vec_load_masked(values + i, rest), factor));
    }
}

/* Turns `count` dot products into weights, and brings the earlier sums into line with them. */
INLINE void weigh_keys(const attention_problem *problem, decode_pair *pair, size_t count)
{
    vec highest = pair->highest;
    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec scores = vec_fma(vec_load(pair->weights + i), vec_splat(problem->scale),
                             hide_all_but_first(smaller(count - i, VEC_LANES)));
        vec_store(pair->weights + i, scores);
        highest = vec_max(highest, scores);
    }
    highest = vec_highest(highest);
    vec correction = vec_exp(vec_sub(pair->highest, highest));
    vec totals = vec_mul(pair->totals, correction);
    for (size_t i = 0; i < count; i += VEC_LANES) {
        vec weights = vec_exp(vec_sub(vec_load(pair->weights + i), highest));
        vec_store(pair->weights + i, weights);
        totals = vec_add(totals, weights);
    }
    pair->highest = highest;
    pair->totals = totals;
    scale_floats(pair->o, problem->head_size, correction);
}

INLINE void add_values(float *o, row_quad values, size_t size, const float *weights)
{
    vec factors[QUAD];
    UNROLL
    for (size_t j = 0; j < QUAD; j++)
        factors[j] = vec_splat(weights[j]);
    size_t i = 0;
    for (; i + VEC_LANES <= size; i += VEC_LANES) {
        vec sum = vec_load(o + i);
        UNROLL
        for (size_t j = 0; j < QUAD; j++)
            sum = vec_fma(factors[j], vec_load(values.rows[j] + i), sum);
        vec_store(o + i, sum);
    }
    if (i < size) {
        vec_mask rest = vec_first(size - i);
        vec sum = vec_load_masked(o + i, rest);
        UNROLL
        for (size_t j = 0; j < QUAD; j++)
            sum = vec_fma(factors[j], vec_load_masked(values.rows[j] + i, rest), sum);
        vec_store_masked(o + i, rest, sum);
    }
}

/* The caller fixes the usual head size, so that its loops unroll. */
INLINE void decode_tile(const attention_problem *problem, decode_pair *pairs, size_t pair_count,
                        size_t start, size_t size)
{
    size_t steps = (smaller(problem->keys - start, DECODE_KEYS) + QUAD - 1) / QUAD;
    size_t ldk = problem->ldk, ldv = problem->ldv;
    decode_pair *past = pairs + pair_count;
    for (size_t step = 0; step < steps; step++)
        for (decode_pair *pair = pairs; pair < past; pair++)
            if (QUAD * step < pair->in_tile)
                dot_with_keys(pair->q, quad_at(pair->k + start * ldk, ldk, pair->in_tile, step),
                              size, pair->weights + QUAD * step);
    for (decode_pair *pair = pairs; pair < past; pair++)
        if (pair->in_tile)
            weigh_keys(problem, pair, pair->in_tile);
    for (size_t step = 0; step < steps; step++)
        for (decode_pair *pair = pairs; pair < past; pair++)
            if (QUAD * step < pair->in_tile)
                add_values(pair->o, quad_at(pair->v + start * ldv, ldv, pair->in_tile, step), size,
                           pair->weights + QUAD * step);
}

static void decode(const attention_problem *problem)
{
    decode_pair pairs[DECODE_PAIRS];
    size_t size = problem->head_size, column = 0, query = 0;
    for (size_t left = problem->heads * problem->queries, count; left; left -= count) {
        count = even_part(left, DECODE_PAIRS, 1);
        for (decode_pair *pair = pairs; pair < pairs + count; pair++) {
            memset(pair->weights, 0, sizeof pair->weights);
            pair->highest = vec_splat(-INFINITY);
            pair->totals = vec_zero();
            pair->q = problem->q + query * problem->ldq + column;
            pair->k = problem->k + column;
            pair->v = problem->v + column;
            pair->o = memset(problem->o + query * problem->ldo + column, 0, size * sizeof(float));
            pair->keys = attention_keys_seen(problem, query);
            if (++query == problem->queries) {
                query = 0;
                column += size;
            }
        }
        for (size_t start = 0; start < problem->keys; start += DECODE_KEYS) {
            for (decode_pair *pair = pairs; pair < pairs + count; pair++)
                pair->in_tile = smaller(pair->keys - smaller(start, pair->keys), DECODE_KEYS);
            if (size == 64)
                decode_tile(problem, pairs, count, start, 64);
            else
                decode_tile(problem, pairs, count, start, size);
        }
        for (decode_pair *pair = pairs; pair < pairs + count; pair++)
            scale_floats(pair->o, size, vec_splat(1 / vec_sum(pair->totals)));
    }
}

#endif
