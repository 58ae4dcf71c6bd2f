/* What attention's impls share. */
#ifndef KPICK_IMPLS_ATTENTION_H
#define KPICK_IMPLS_ATTENTION_H

#include <math.h>

#include <kpick/ops.h>

#include "common/bundled.h"

enum { ATTENTION_RANK = 5 };

extern const bundled_impl attention_reference, attention_avx2, attention_avx512;

/* One head of checked arguments, with the defaults filled in. No size is 0, and every query sees a
 * key. */
typedef struct {
    size_t queries, keys, head_size, ldq, ldk, ldv, ldo;
    const float *q, *k, *v;
    float *o;
    float scale;
    bool causal;
} attention_head;

typedef void attention_kernel(const attention_head *head);

/* What is wrong with args, or NULL. */
const char *attention_fault(const kpick_attention_args *args, const int64_t *shape);

static inline float attention_scale(const kpick_attention_args *args)
{
    return args->scale != 0 || args->head_size == 0 ? args->scale
                                                    : (float)(1 / sqrt((double)args->head_size));
}

/* How many keys, from the first, a query sees. */
static inline size_t attention_keys_seen(const attention_head *head, size_t query)
{
    return head->causal ? head->keys - (head->queries - 1 - query) : head->keys;
}

/* Checks args, zeroes the rows that see no key, and gives the kernel the rest, a head at a time. */
int attention_run(const kpick_attention_args *args, const kpick_launch *launch,
                  attention_kernel *kernel);

#endif
