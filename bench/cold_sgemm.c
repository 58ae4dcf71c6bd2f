/* The bundled sgemm on real clocks, as a small transformer calls it for prompts of many lengths: an
 * op that starts from cold, beside one that was tuned on every shape. They take turns at each
 * prompt.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <kpick/ops.h>

#include "support/monotonic.h"
#include "support/random.h"
#include "support/targets.h"

enum { WIDTH = 384, LONGEST = 300, PROMPTS = 100, LAYERS = 12, WEIGHTS = 4, ROUNDS = 5 };

static const int64_t SIZES[WEIGHTS][2] = {{INT64_C(3) * WIDTH, WIDTH},
                                          {WIDTH, WIDTH},
                                          {INT64_C(4) * WIDTH, WIDTH},
                                          {WIDTH, INT64_C(4) * WIDTH}};

static float *weights[LAYERS][WEIGHTS], *input, *output;

static float *filled(int64_t count)
{
    float *values = require_memory((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(i % 17) / 16;
    return values;
}

static kpick_sgemm_args product(int64_t rows, size_t layer, size_t which)
{
    int64_t n = SIZES[which][0], k = SIZES[which][1];
    return (kpick_sgemm_args){sizeof(kpick_sgemm_args), rows,   n, k,   k, n, n, input,
                              weights[layer][which],    output, 0, NULL};
}

static double time_prompt(kpick_op *op, int64_t rows)
{
    uint64_t start_ns = monotonic_ns();
    for (size_t layer = 0; layer < LAYERS; layer++) {
        for (size_t which = 0; which < WEIGHTS; which++) {
            kpick_sgemm_args args = product(rows, layer, which);
            require(kpick_call(op, (int64_t[]){rows, args.n, args.k}, &args));
        }
    }
    return (double)(monotonic_ns() - start_ns);
}

static kpick_op *open_op(kpick_context **context)
{
    kpick_op *op;
    require(kpick_context_create(NULL, context));
    require(kpick_sgemm_op(*context, &op));
    return op;
}

/* The reference is left out of the tuning, which it would only make long. */
static void tune_all(kpick_op *op, const int64_t *lengths)
{
    require(
        kpick_op_set_policy(op, &(kpick_policy){sizeof(kpick_policy), .tune_budget_ns = 30000000}));
    for (size_t prompt = 0; prompt < PROMPTS; prompt++) {
        for (size_t which = 0; which < WEIGHTS; which++) {
            kpick_sgemm_args args = product(lengths[prompt], 0, which);
            const int64_t shape[] = {args.m, args.n, args.k};
            if (kpick_winner(op, shape))
                continue;
            require(kpick_exclude(op, shape, "reference", NULL));
            require(kpick_tune(op, shape, &args));
        }
    }
}

int main(void)
{
    input = filled(INT64_C(4) * WIDTH * LONGEST);
    output = filled(INT64_C(4) * WIDTH * LONGEST);
    for (size_t layer = 0; layer < LAYERS; layer++)
        for (size_t which = 0; which < WEIGHTS; which++)
            weights[layer][which] = filled(SIZES[which][0] * SIZES[which][1]);
    int64_t lengths[PROMPTS];
    uint64_t random = 1;
    for (size_t prompt = 0; prompt < PROMPTS; prompt++)
        lengths[prompt] = (int64_t)pow(LONGEST + 1, random_unit(&random));

    kpick_context *tuned_context, *cold_context;
    kpick_op *tuned = open_op(&tuned_context);
    tune_all(tuned, lengths);

    printf("sgemm over %d prompts of 1 to %d rows, %d layers of width %d\n", PROMPTS, LONGEST,
           LAYERS, WIDTH);
    double cold_ns[ROUNDS] = {0}, tuned_ns[ROUNDS] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        kpick_op *cold = open_op(&cold_context);
        size_t first = round * PROMPTS / ROUNDS;
        for (size_t prompt = first; prompt < first + PROMPTS; prompt++) {
            cold_ns[round] += time_prompt(cold, lengths[prompt % PROMPTS]);
            tuned_ns[round] += time_prompt(tuned, lengths[prompt % PROMPTS]);
        }
        kpick_context_destroy(cold_context);
        printf("first prompt of %3d rows: %6.0f ms from cold, %6.0f ms tuned, %.3fx\n",
               (int)lengths[first], cold_ns[round] / 1e6, tuned_ns[round] / 1e6,
               cold_ns[round] / tuned_ns[round]);
    }
    kpick_context_destroy(tuned_context);
    spread ratio = spread_of_ratios(cold_ns, tuned_ns, ROUNDS);
    printf("from cold over tuned: %.3fx, at most 1.08  %s\n", ratio.median,
           figure(ratio, "x", at_most(1.08), "sgemm from cold over its tuned winners"));
    return finish_benchmark("cold_sgemm");
}
