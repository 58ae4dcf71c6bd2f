/* Attention for a few queries, where reading K and V is most of the cost. Heads go side by side, so
 * that both are read along their rows. The output rows hold the running sums, so any head size
 * fits. Include an instruction set's header first. */
#ifndef KPICK_IMPLS_ATTENTION_DECODE_H
#define KPICK_IMPLS_ATTENTION_DECODE_H

#include <string.h>

#include "attention/attention.h"
#include "attention/softmax.h"
#include "simd/across.h"

#define DECODE_PAIRS ((size_t)32) /* of a head and a query, under way at once */
#define DECODE_KEYS ((size_t)128) /* between updates of the softmax */
#define DOT_KEYS ((size_t)4)      /* that share a load of the query */
#define VALUE_KEYS ((size_t)8)    /* that share a load and a store of the output */
#define STRIP_VECS ((size_t)4)
/* A K this large comes from memory, where prefetching gains; from a cache it loses. */
#define UNCACHED_FLOATS ((size_t)3 << 20)

/* One query of one head. */
typedef struct {
    vec highest;                /* score so far, in each lane */
    vec totals;                 /* of the weights so far */
    float weights[DECODE_KEYS]; /* of the latest tile; first its dot products */
    const float *q, *k, *v;
    float *o;
    size_t keys;
} decode_pair;

/* The dot products with `count` keys, from 1 to VEC_LANES. Other lanes are of no use.
 * Unless `ahead` is 0, it prefetches that far beyond what it reads. */
INLINE vec dot_with_keys(const float *q, const float *k, size_t ldk, size_t size, size_t count,
                         size_t ahead)
{
    vec dots[VEC_LANES];
    UNROLL
    for (size_t key = 0; key < VEC_LANES; key++)
        dots[key] = vec_zero();
    size_t whole = size - size % VEC_LANES;
    UNROLL
    for (size_t first = 0; first < VEC_LANES; first += DOT_KEYS) {
        if (first >= count)
            continue;
        const float *rows[DOT_KEYS];
        UNROLL
        for (size_t j = 0; j < DOT_KEYS; j++)
            rows[j] = k + smaller(first + j, count - 1) * ldk;
        for (size_t i = 0; i < whole; i += VEC_LANES) {
            vec part = vec_load(q + i);
            UNROLL
            for (size_t j = 0; j < DOT_KEYS; j++) {
                dots[first + j] = vec_fma(part, vec_load(rows[j] + i), dots[first + j]);
                if (ahead)
                    prefetch_to_l2(rows[j] + i + ahead);
            }
        }
        if (whole < size) {
            vec_mask rest = vec_first(size - whole);
            vec part = vec_load_masked(q + whole, rest);
            UNROLL
            for (size_t j = 0; j < DOT_KEYS; j++)
                dots[first + j] =
                    vec_fma(part, vec_load_masked(rows[j] + whole, rest), dots[first + j]);
        }
    }
    return vec_sum_each(dots);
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

/* Adds weighted values to `vecs` vectors of the output; a lone one is masked. */
INLINE void add_strip(float *o, const float *v, size_t ldv, const float *weights, size_t count,
                      size_t vecs, vec_mask mask, size_t ahead)
{
    vec sums[STRIP_VECS];
    UNROLL
    for (size_t i = 0; i < vecs; i++)
        sums[i] = vecs == 1 ? vec_load_masked(o, mask) : vec_load(o + i * VEC_LANES);
    for (size_t key = 0; key < count; key++) {
        UNROLL
        for (size_t i = 0; i < vecs; i++) {
            const float *from = v + key * ldv + i * VEC_LANES;
            if (ahead)
                prefetch_to_l2(from + ahead);
            sums[i] = vec_fma(vec_splat(weights[key]),
                              vecs == 1 ? vec_load_masked(from, mask) : vec_load(from), sums[i]);
        }
    }
    UNROLL
    for (size_t i = 0; i < vecs; i++) {
        if (vecs == 1)
            vec_store_masked(o, mask, sums[i]);
        else
            vec_store(o + i * VEC_LANES, sums[i]);
    }
}

INLINE void add_values(float *o, const float *v, size_t ldv, size_t size, const float *weights,
                       size_t count, size_t ahead)
{
    size_t i = 0;
    for (; i + STRIP_VECS * VEC_LANES <= size; i += STRIP_VECS * VEC_LANES)
        add_strip(o + i, v + i, ldv, weights, count, STRIP_VECS, vec_first(VEC_LANES), ahead);
    for (; i < size; i += VEC_LANES)
        add_strip(o + i, v + i, ldv, weights, count, 1, vec_first(smaller(size - i, VEC_LANES)),
                  ahead);
}

INLINE void decode_tile(const attention_problem *problem, decode_pair *pairs, size_t pair_count,
                        size_t start, bool prefetches)
{
    size_t end = smaller(start + DECODE_KEYS, problem->keys), size = problem->head_size;
    size_t ldk = problem->ldk, ldv = problem->ldv;
    decode_pair *past = pairs + pair_count;
    for (size_t key = start; key < end; key += VEC_LANES)
        for (decode_pair *pair = pairs; pair < past; pair++)
            if (key < pair->keys)
                vec_store(pair->weights + (key - start),
                          dot_with_keys(pair->q, pair->k + key * ldk, ldk, size,
                                        smaller(pair->keys - key, VEC_LANES),
                                        prefetches ? VEC_LANES * ldk : 0));
    for (decode_pair *pair = pairs; pair < past; pair++)
        if (start < pair->keys)
            weigh_keys(problem, pair, smaller(pair->keys - start, DECODE_KEYS));
    for (size_t key = start; key < end; key += VALUE_KEYS)
        for (decode_pair *pair = pairs; pair < past; pair++)
            if (key < pair->keys)
                add_values(pair->o, pair->v + key * ldv, ldv, size, pair->weights + (key - start),
                           smaller(pair->keys - key, VALUE_KEYS),
                           prefetches ? VALUE_KEYS * ldv : 0);
}

static void decode(const attention_problem *problem)
{
    decode_pair pairs[DECODE_PAIRS];
    size_t size = problem->head_size, column = 0, query = 0;
    bool uncached = problem->keys * problem->heads * size >= UNCACHED_FLOATS;
    for (size_t left = problem->heads * problem->queries, count; left; left -= count) {
        count = even_part(left, DECODE_PAIRS, 1);
        for (decode_pair *pair = pairs; pair < pairs + count; pair++) {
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
            if (uncached && start + DECODE_KEYS + VEC_LANES + VALUE_KEYS <= problem->keys)
                decode_tile(problem, pairs, count, start, true);
            else
                decode_tile(problem, pairs, count, start, false);
        }
        for (decode_pair *pair = pairs; pair < pairs + count; pair++)
            scale_floats(pair->o, size, vec_splat(1 / vec_sum(pair->totals)));
    }
}

#endif
