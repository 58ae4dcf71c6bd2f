/* What attention's impls share. */
#ifndef KPICK_IMPLS_ATTENTION_H
#define KPICK_IMPLS_ATTENTION_H

#include <math.h>

#include <kpick/ops.h>

#include "common/bundled.h"

#define ATTENTION_SHAPE_NAMES "heads,queries,keys,head_size,causal"

enum { ATTENTION_RANK = 5 };

extern const bundled_impl attention_reference, attention_avx2, attention_avx512, attention_neon;
extern const bundled_impl *const attention_impls[]; /* ends with NULL */

/* Checked arguments, with the defaults filled in. No size is 0, and every query sees a key. */
typedef struct {
    size_t heads, queries, keys, head_size, ldq, ldk, ldv, ldo;
    const float *q, *k, *v;
    float *o;
    float scale;
    bool causal;
} attention_problem;

/* Gets the impl's user. */
typedef void attention_kernel(const attention_problem *problem, void *user);

/* What is wrong with args, or NULL. */
const char *attention_fault(const kpick_attention_args *args, const int64_t *shape);

static inline float attention_scale(const kpick_attention_args *args)
{
    return args->scale != 0 || args->head_size == 0 ? args->scale
                                                    : (float)(1 / sqrt((double)args->head_size));
}

/* How many keys, from the first, a query sees. */
static inline size_t attention_keys_seen(const attention_problem *problem, size_t query)
{
    return problem->causal ? problem->keys - (problem->queries - 1 - query) : problem->keys;
}

/* Some of the heads, as a problem of their own. */
static inline attention_problem attention_heads(const attention_problem *problem, size_t first,
                                                size_t count)
{
    attention_problem part = *problem;
    size_t column = first * problem->head_size;
    part.heads = count;
    part.q += column;
    part.k += column;
    part.v += column;
    part.o += column;
    return part;
}

/* Some of the queries, with the keys that they see. count is not 0. */
static inline attention_problem attention_queries(const attention_problem *problem, size_t first,
                                                  size_t count)
{
    attention_problem part = *problem;
    part.queries = count;
    part.keys = attention_keys_seen(problem, first + count - 1);
    part.q += first * problem->ldq;
    part.o += first * problem->ldo;
    return part;
}

/* Checks args, zeroes the rows that see no key, and gives the kernel the rest. */
int attention_run(const kpick_attention_args *args, const kpick_launch *launch,
                  attention_kernel *kernel);

#endif
