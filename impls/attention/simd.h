/* An online softmax over tiles of keys, for a few queries at a time. The output rows hold the
 * running sums, so any head size fits. Include an instruction set's header first. */
#ifndef KPICK_IMPLS_ATTENTION_SIMD_H
#define KPICK_IMPLS_ATTENTION_SIMD_H

#include <string.h>

#include "attention/attention.h"
#include "simd/vector.h"

enum { TILE_ROWS = 4, TILE_KEYS = 64, STRIP_VECS = 2 };

/* One query's softmax, so far. */
typedef struct {
    float highest, total;
    float correction;         /* what the latest tile's higher score makes of earlier sums */
    float weights[TILE_KEYS]; /* of the latest tile; first its dot products */
} running_softmax;

INLINE void dot_with_key(const attention_head *head, const float *q, size_t rows, size_t key,
                         running_softmax *softmax)
{
    const float *k = head->k + key * head->ldk;
    vec dots[TILE_ROWS];
    UNROLL
    for (size_t row = 0; row < rows; row++)
        dots[row] = vec_zero();
    size_t i = 0;
    for (; i + VEC_LANES <= head->head_size; i += VEC_LANES) {
        vec part = vec_load(k + i);
        UNROLL
        for (size_t row = 0; row < rows; row++)
            dots[row] = vec_fma(vec_load(q + row * head->ldq + i), part, dots[row]);
    }
    if (i < head->head_size) {
        vec_mask rest = vec_first(head->head_size - i);
        vec part = vec_load_masked(k + i, rest);
        UNROLL
        for (size_t row = 0; row < rows; row++)
            dots[row] = vec_fma(vec_load_masked(q + row * head->ldq + i, rest), part, dots[row]);
    }
    UNROLL
    for (size_t row = 0; row < rows; row++)
        softmax[row].weights[key % TILE_KEYS] = vec_sum(dots[row]);
}

/* Turns the first `seen` of a tile's dot products into weights, and masks the others. */
static void weigh(running_softmax *softmax, float scale, size_t seen, size_t count)
{
    float *weights = softmax->weights, highest = softmax->highest, total = 0;
    for (size_t key = 0; key < seen; key++) {
        weights[key] *= scale;
        highest = weights[key] > highest ? weights[key] : highest;
    }
    for (size_t key = 0; key < count; key++) {
        weights[key] = key < seen ? expf(weights[key] - highest) : 0;
        total += weights[key];
    }
    softmax->correction = expf(softmax->highest - highest);
    softmax->total = softmax->total * softmax->correction + total;
    softmax->highest = highest;
}

/* Adds a tile's weighted values to `vecs` vectors of each row; a lone one is masked. */
INLINE void add_strip(const attention_head *head, float *o, size_t rows, const float *v,
                      size_t count, const running_softmax *softmax, size_t vecs, vec_mask mask)
{
    vec sums[TILE_ROWS][STRIP_VECS];
    UNROLL
    for (size_t i = 0; i < rows * vecs; i++) {
        const float *from = o + i / vecs * head->ldo + i % vecs * VEC_LANES;
        sums[i / vecs][i % vecs] = vec_mul(vecs == 1 ? vec_load_masked(from, mask) : vec_load(from),
                                           vec_splat(softmax[i / vecs].correction));
    }
    for (size_t key = 0; key < count; key++) {
        UNROLL
        for (size_t i = 0; i < vecs; i++) {
            const float *from = v + key * head->ldv + i * VEC_LANES;
            vec value = vecs == 1 ? vec_load_masked(from, mask) : vec_load(from);
            UNROLL
            for (size_t row = 0; row < rows; row++)
                sums[row][i] = vec_fma(vec_splat(softmax[row].weights[key]), value, sums[row][i]);
        }
    }
    UNROLL
    for (size_t i = 0; i < rows * vecs; i++) {
        float *to = o + i / vecs * head->ldo + i % vecs * VEC_LANES;
        if (vecs == 1)
            vec_store_masked(to, mask, sums[i / vecs][0]);
        else
            vec_store(to, sums[i / vecs][i % vecs]);
    }
}

INLINE void attend_rows(const attention_head *head, size_t top, size_t rows)
{
    size_t size = head->head_size, keys = attention_keys_seen(head, top + rows - 1);
    float *o = head->o + top * head->ldo;
    running_softmax softmax[TILE_ROWS];
    for (size_t row = 0; row < rows; row++) {
        softmax[row].highest = -INFINITY;
        softmax[row].total = 0;
        memset(o + row * head->ldo, 0, size * sizeof(float));
    }
    for (size_t start = 0; start < keys; start += TILE_KEYS) {
        size_t count = smaller(keys - start, TILE_KEYS);
        for (size_t key = 0; key < count; key++)
            dot_with_key(head, head->q + top * head->ldq, rows, start + key, softmax);
        for (size_t row = 0; row < rows; row++) {
            size_t seen = attention_keys_seen(head, top + row);
            weigh(&softmax[row], head->scale, seen > start ? smaller(seen - start, count) : 0,
                  count);
        }
        const float *v = head->v + start * head->ldv;
        size_t i = 0;
        for (; i + STRIP_VECS * VEC_LANES <= size; i += STRIP_VECS * VEC_LANES)
            add_strip(head, o + i, rows, v + i, count, softmax, STRIP_VECS, vec_first(VEC_LANES));
        for (; i < size; i += VEC_LANES)
            add_strip(head, o + i, rows, v + i, count, softmax, 1,
                      vec_first(smaller(size - i, VEC_LANES)));
    }
    for (size_t row = 0; row < rows; row++) {
        float inverse = 1 / softmax[row].total;
        for (size_t i = 0; i < size; i++)
            o[row * head->ldo + i] *= inverse;
    }
}

static void attend(const attention_head *head)
{
    size_t top = 0;
    for (; top + TILE_ROWS <= head->queries; top += TILE_ROWS)
        attend_rows(head, top, TILE_ROWS);
    for (; top < head->queries; top++)
        attend_rows(head, top, 1);
}

static int run(void *args, const kpick_launch *launch)
{
    return attention_run(args, launch, attend);
}

#define ATTENTION_SIMD_IMPL                                                                        \
    {                                                                                              \
        .name = VEC_NAME, .version = "1", .isa = VEC_ISA, .run = run, .general = true              \
    }

#endif
