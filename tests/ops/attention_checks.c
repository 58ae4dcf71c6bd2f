#include <math.h>
#include <stdlib.h>

#include "ops/attention.h"

attention_case attention_case_create(const int64_t shape[5], float scale, unsigned seed)
{
    int64_t width = shape[0] * shape[3];
    layout one = seed % 2 ? LAYOUT_PACKED_AT_END : LAYOUT_PADDED_AT_START;
    layout other = seed % 2 ? LAYOUT_PADDED_AT_START : LAYOUT_PACKED_AT_END;
    matrix q = matrix_random(shape[1], width, one, seed), o = matrix_blank(shape[1], width, other);
    matrix k = matrix_random(shape[2], width, other, seed + 1000);
    matrix v = matrix_random(shape[2], width, one, seed + 2000);
    attention_case made = {.q = q, .k = k, .v = v, .o = o};
    memcpy(made.shape, shape, sizeof made.shape);
    made.args = (kpick_attention_args){sizeof made.args,
                                       shape[0],
                                       shape[1],
                                       shape[2],
                                       shape[3],
                                       q.ld,
                                       k.ld,
                                       v.ld,
                                       o.ld,
                                       q.values,
                                       k.values,
                                       v.values,
                                       o.values,
                                       scale,
                                       (uint32_t)shape[4]};
    return made;
}

static void compare_row(const attention_case *made, int64_t head, int64_t query, double *weights)
{
    const kpick_attention_args *args = &made->args;
    int64_t first = head * args->head_size, end = first + args->head_size;
    int64_t seen = args->causal ? query + args->keys - args->queries + 1 : args->keys;
    double scale = args->scale ? args->scale : 1 / sqrt((double)args->head_size);
    double highest = -INFINITY, total = 0;
    for (int64_t key = 0; key < seen; key++) {
        weights[key] = 0;
        for (int64_t i = first; i < end; i++)
            weights[key] += scale * *matrix_at(&made->q, query, i) * *matrix_at(&made->k, key, i);
        highest = fmax(highest, weights[key]);
    }
    for (int64_t key = 0; key < seen; key++) {
        weights[key] = exp(weights[key] - highest);
        total += weights[key];
    }
    for (int64_t i = first; i < end; i++) {
        double expected = 0;
        for (int64_t key = 0; key < seen; key++)
            expected += weights[key] / total * *matrix_at(&made->v, key, i);
        if (!agrees(*matrix_at(&made->o, query, i), expected, seen > 0 ? 4e-6 : 0))
            fail_msg("{%ld, %ld, %ld, %ld, %u}: o[%ld][%ld] is %.9g, not %.9g", (long)args->heads,
                     (long)args->queries, (long)args->keys, (long)args->head_size, args->causal,
                     (long)query, (long)i, *matrix_at(&made->o, query, i), expected);
    }
}

void attention_case_finish(const attention_case *made)
{
    double *weights = calloc(made->args.keys + 1, sizeof *weights);
    for (int64_t head = 0; head < made->args.heads; head++)
        for (int64_t query = 0; query < made->args.queries; query++)
            compare_row(made, head, query, weights);
    free(weights);
    matrix_destroy(&made->q);
    matrix_destroy(&made->k);
    matrix_destroy(&made->v);
    matrix_destroy(&made->o);
}

/* Small whole numbers have exact dot products, so that ties stay ties at any scale. The queries'
 * scores are in turn all high, and all low. */
static void make_dots_exact(const attention_case *made)
{
    for (int64_t i = 0; i < made->q.columns; i++) {
        for (int64_t query = 0; query < made->q.rows; query++)
            *matrix_at(&made->q, query, i) = query % 2 ? -1 : 1;
        for (int64_t key = 0; key < made->k.rows; key++)
            *matrix_at(&made->k, key, i) = roundf(*matrix_at(&made->k, key, i) + 2);
    }
}

void attention_check_cases(void (*call)(const attention_case *made, const void *user),
                           const void *user)
{
    static const int64_t shapes[][4] = {{0, 2, 3, 4},     {2, 0, 3, 4},   {2, 3, 0, 4},
                                        {2, 3, 4, 0},     {1, 1, 1, 1},   {3, 7, 2, 5},
                                        {1, 4, 32, 16},   {2, 5, 65, 67}, {1, 66, 34, 8},
                                        {1, 1, 131, 128}, {1, 5, 9, 576}, {1, 2, 3, 1031}};
    for (unsigned i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int64_t *sizes = shapes[i / 2];
        attention_case made = attention_case_create(
            (int64_t[]){sizes[0], sizes[1], sizes[2], sizes[3], i % 2}, 0, i + i / 2);
        call(&made, user);
        attention_case_finish(&made);
    }
    static const float scales[] = {-0.25F, 1000, 1.1e30F};
    for (unsigned i = 0; i < COUNT_OF(scales); i++) {
        attention_case made = attention_case_create((int64_t[]){1, 6, 131, 9, 1}, scales[i], i);
        make_dots_exact(&made);
        call(&made, user);
        attention_case_finish(&made);
    }
}

static void call_on_cpu(const attention_case *made, const void *forced)
{
    matrix_freeze(&made->q);
    matrix_freeze(&made->k);
    matrix_freeze(&made->v);
    kpick_attention_args args = made->args;
    assert_ok(kpick_call(((const forced_op *)forced)->op, made->shape, &args));
}

static void check_on_cpu(const forced_op *forced, const int64_t shape[5], float scale)
{
    attention_case made = attention_case_create(shape, scale, (unsigned)(shape[1] + shape[3]));
    if (scale != 0)
        make_dots_exact(&made);
    call_on_cpu(&made, forced);
    attention_case_finish(&made);
}

/* Each side of the SIMD impls' blocks of queries, tiles of keys and groups of heads. */
static void check_blocks(const forced_op *forced)
{
    for (int64_t queries = 1; queries <= 80; queries++)
        check_on_cpu(forced, (int64_t[]){1, queries, queries + queries % 7, 1 + queries % 19, 1},
                     0);
    static const int64_t shapes[][4] = {{2, 64, 97, 17}, {1, 45, 200, 7}, {1, 131, 131, 6},
                                        {35, 1, 70, 4},  {12, 3, 66, 5},  {1, 8, 3, 1024},
                                        {1, 9, 10, 1025}};
    for (unsigned i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int64_t *sizes = shapes[i / 2];
        check_on_cpu(forced, (int64_t[]){sizes[0], sizes[1], sizes[2], sizes[3], i % 2}, 0);
    }
    static const float scales[] = {-0.25F, 1000, 1.1e30F};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        check_on_cpu(forced, (int64_t[]){1, 49, 131, 9, 1}, scales[i]);
}

void attention_is_correct(void **state)
{
    forced_op forced = force_subject(kpick_attention_op, *state);
    attention_check_cases(call_on_cpu, &forced);
    for (unsigned size = 1; size <= 65; size++) {
        attention_case made =
            attention_case_create((int64_t[]){2, 5, 6, size, size % 3 == 0}, 0, size);
        call_on_cpu(&made, &forced);
        attention_case_finish(&made);
    }
    check_blocks(&forced);
    kpick_context_destroy(forced.context);
}
