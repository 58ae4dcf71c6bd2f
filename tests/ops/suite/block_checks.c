/* The matrix's whole-graph op, against the same block in double precision. */
#include <math.h>

#include "ops/suite/checks.h"
#include "suite/array.h"
#include "suite/case_args.h"
#include <kpick/ops.h>

enum { TOKENS = 3, HEADS = 2, HEAD_SIZE = 5, WIDTH = HEADS * HEAD_SIZE, HIDDEN = 4 * WIDTH };
#define DAMPING (4.0 / WIDTH)

typedef double rows[TOKENS][HIDDEN];

static void normalize(rows x, const float *gain, rows y)
{
    for (int token = 0; token < TOKENS; token++) {
        double squares = 0;
        for (int i = 0; i < WIDTH; i++)
            squares += x[token][i] * x[token][i];
        for (int i = 0; i < WIDTH; i++)
            y[token][i] = x[token][i] * gain[i] / sqrt(squares / WIDTH + 1e-5);
    }
}

static void add_product(rows x, int from, const float **weights, int to, double alpha, rows y)
{
    for (int i = 0; i < from; i++)
        for (int j = 0; j < to; j++, ++*weights)
            for (int token = 0; token < TOKENS; token++)
                y[token][j] += alpha * x[token][i] * **weights;
}

static void attend(rows qkv, int query, int first, rows o)
{
    double total = 0;
    for (int key = 0; key <= query; key++) {
        double dot = 0;
        for (int i = first; i < first + HEAD_SIZE; i++)
            dot += qkv[query][i] * qkv[key][WIDTH + i];
        double weight = exp(dot * DAMPING / sqrt(HEAD_SIZE));
        total += weight;
        for (int i = first; i < first + HEAD_SIZE; i++)
            o[query][i] += weight * qkv[key][2 * WIDTH + i];
    }
    for (int i = first; i < first + HEAD_SIZE; i++)
        o[query][i] /= total;
}

static void compute_block(const block_args *args, rows x)
{
    rows normal, qkv = {{0}}, mixed = {{0}}, hidden = {{0}};
    const float *weights = args->matrices;
    for (int i = 0; i < TOKENS * WIDTH; i++)
        x[i / WIDTH][i % WIDTH] = args->x[i];
    normalize(x, args->gains, normal);
    add_product(normal, WIDTH, &weights, 3 * WIDTH, 1, qkv);
    for (int i = 0; i < TOKENS * HEADS; i++)
        attend(qkv, i / HEADS, i % HEADS * HEAD_SIZE, mixed);
    add_product(mixed, WIDTH, &weights, WIDTH, DAMPING, x);
    normalize(x, args->gains + WIDTH, normal);
    add_product(normal, WIDTH, &weights, HIDDEN, 1, hidden);
    add_product(hidden, HIDDEN, &weights, WIDTH, DAMPING, x);
}

/* The oracle reads the host's arguments, so this also shows that a GPU's are the same. */
void each_chain_computes_the_block(void **state)
{
    static const int64_t shape[] = {TOKENS, HEADS, HEAD_SIZE};
    bool on_cpu = *state && kpick_device_describe(*state)->arch == KPICK_ARCH_CPU;
    kpick_device *gpu = on_cpu ? NULL : device_or_skip(state);
    rows expected;
    void *args;
    assert_int_equal(case_args_make(&block_listing, NULL, shape, &args), 0);
    compute_block(args, expected);
    case_args_free(args, NULL);

    op_on_device on = {.device = gpu};
    kpick_suite *suite;
    assert_ok(kpick_context_create(NULL, &on.context));
    assert_ok(kpick_suite_create(&suite));
    assert_ok(kpick_ops_matrix(on.context, *state, suite));
    assert_ok(kpick_op_find_on(on.context, gpu, "block", &on.op));
    assert_int_equal(kpick_op_impl_count(on.op), 2);
    for (size_t impl = 0; force_impl(&on, impl); impl++) {
        float x[TOKENS * WIDTH];
        assert_int_equal(case_args_make(&block_listing, gpu, shape, &args), 0);
        assert_ok(kpick_call(on.op, shape, args));
        if (gpu)
            assert_int_equal(seeded_array_copy(x, ((block_args *)args)->x, sizeof x, false, gpu),
                             0);
        else
            memcpy(x, ((block_args *)args)->x, sizeof x);
        for (int i = 0; i < TOKENS * WIDTH; i++)
            assert_true(agrees(x[i], expected[i / WIDTH][i % WIDTH], 2e-5));
        case_args_free(args, NULL);
    }
    kpick_suite_destroy(suite);
    kpick_context_destroy(on.context);
}
