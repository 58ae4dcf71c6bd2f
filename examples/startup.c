/* Tunes the bundled ops on the layer shapes of GPT-2 small, as a program would at startup, then
 * runs a transformer MLP block through the winners and checks its output. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/ops.h>

#define WIDTH ((int64_t)768)
#define QKV (3 * WIDTH)
#define HIDDEN (4 * WIDTH)
#define MAX_ROWS 256
#define BLOCK_ROWS 64
#define EPSILON 1e-5
#define TOLERANCE 1e-4

static kpick_op *sgemm_op, *rmsnorm_op, *saxpy_op;

static float gain[WIDTH], qkv[WIDTH * QKV], up[WIDTH * HIDDEN], down[HIDDEN * WIDTH];
static float input[MAX_ROWS * WIDTH], normed[MAX_ROWS * WIDTH], hidden[MAX_ROWS * HIDDEN];
static float update[MAX_ROWS * WIDTH], output[MAX_ROWS * WIDTH];

static void check(kpick_status status)
{
    if (status != KPICK_OK) {
        fprintf(stderr, "startup: %s\n", kpick_last_error());
        exit(EXIT_FAILURE);
    }
}

static void fill(float *values, int64_t count, float center, float spread)
{
    static uint32_t state = 1;
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525U + 1013904223U;
        values[i] = center + spread * ((float)(state >> 8) * 0x1p-23F - 1);
    }
}

/* kpick_call, or tune_and_print below: tuning takes the same arguments as the real work. */
typedef kpick_status action(kpick_op *op, const int64_t *shape, void *args);

static void sgemm(action *act, int64_t m, int64_t n, int64_t k, const float *a, const float *b,
                  float *c)
{
    kpick_sgemm_args args = {
        .struct_size = sizeof args, .m = m, .n = n, .k = k, .a = a, .b = b, .c = c};
    check(act(sgemm_op, (int64_t[]){m, n, k}, &args));
}

static void rmsnorm(action *act, int64_t rows, const float *x, float *y)
{
    kpick_rmsnorm_args args = {.struct_size = sizeof args,
                               .rows = rows,
                               .width = WIDTH,
                               .x = x,
                               .weight = gain,
                               .y = y,
                               .epsilon = EPSILON};
    check(act(rmsnorm_op, (int64_t[]){rows, WIDTH}, &args));
}

static void add(action *act, int64_t n, const float *x, float *y)
{
    kpick_saxpy_args args = {.struct_size = sizeof args, .n = n, .x = x, .y = y, .alpha = 1};
    check(act(saxpy_op, &n, &args));
}

/* A dash stands for what was not measured, as when KPICK_FORCE names the winner. */
static void print_figure(double value, int decimals, const char *unit)
{
    if (value > 0)
        printf(" %*.*f%s", 12 - (int)strlen(unit), decimals, value, unit);
    else
        printf(" %12s", "-");
}

static kpick_status tune_and_print(kpick_op *op, const int64_t *shape, void *args)
{
    kpick_decision *decision;
    check(kpick_tune(op, shape, args));
    check(kpick_decision_get(op, shape, &decision));

    char sizes[64] = "";
    for (size_t i = 0, used = 0; i < decision->rank; i++, used = strlen(sizes))
        snprintf(sizes + used, sizeof sizes - used, "%s%" PRId64, i ? " x " : "", shape[i]);
    double speed_up = 0;
    for (size_t i = 0; i < decision->impl_count; i++) {
        const kpick_impl_evidence *impl = kpick_decision_impl(decision, i);
        if (strcmp(impl->name, "reference") == 0 && decision->estimate_ns > 0)
            speed_up = impl->estimate_ns / decision->estimate_ns;
    }
    printf("%-8s %-17s %-14s %-11s", decision->op, sizes, decision->winner,
           kpick_verdict_name(decision->verdict));
    print_figure(decision->estimate_ns / 1e3, 2, " us");
    print_figure(decision->margin, 2, "x");
    print_figure(speed_up, 1, "x");
    putchar('\n');
    kpick_decision_destroy(decision);
    return KPICK_OK;
}

static void tune(void)
{
    static const int64_t rows[] = {1, 8, BLOCK_ROWS, MAX_ROWS};
    size_t count = sizeof rows / sizeof rows[0];
    printf("%-8s %-17s %-14s %-11s %12s %12s %12s\n", "op", "shape", "winner", "verdict", "time",
           "vs runner-up", "vs reference");
    for (size_t i = 0; i < count; i++)
        rmsnorm(tune_and_print, rows[i], input, normed);
    for (size_t i = 0; i < count; i++) {
        sgemm(tune_and_print, rows[i], QKV, WIDTH, normed, qkv, hidden);
        sgemm(tune_and_print, rows[i], HIDDEN, WIDTH, normed, up, hidden);
        sgemm(tune_and_print, rows[i], WIDTH, HIDDEN, hidden, down, update);
    }
    for (size_t i = 0; i < count; i++)
        add(tune_and_print, rows[i] * WIDTH, update, output);
}

static double gelu(double x)
{
    return x * (1 + erf(x / sqrt(2))) / 2;
}

/* output = input + gelu(rmsnorm(input) up) down */
static void run_block(int64_t rows)
{
    rmsnorm(kpick_call, rows, input, normed);
    sgemm(kpick_call, rows, HIDDEN, WIDTH, normed, up, hidden);
    for (int64_t i = 0; i < rows * HIDDEN; i++)
        hidden[i] = (float)gelu((double)hidden[i]);
    sgemm(kpick_call, rows, WIDTH, HIDDEN, hidden, down, update);
    memcpy(output, input, sizeof output);
    add(kpick_call, rows * WIDTH, update, output);
}

/* Counts the values in a row of output that differ from the block in double precision. */
static int count_wrong(const float *x, const float *actual)
{
    double squares = 0, wide[HIDDEN] = {0}, sum[WIDTH] = {0};
    for (int64_t i = 0; i < WIDTH; i++)
        squares += pow((double)x[i], 2);
    for (int64_t i = 0; i < WIDTH; i++) {
        double value = (double)x[i] / sqrt(squares / WIDTH + EPSILON) * (double)gain[i];
        for (int64_t j = 0; j < HIDDEN; j++)
            wide[j] += value * (double)up[i * HIDDEN + j];
    }
    for (int64_t j = 0; j < HIDDEN; j++) {
        double value = gelu(wide[j]);
        for (int64_t i = 0; i < WIDTH; i++)
            sum[i] += value * (double)down[j * WIDTH + i];
    }
    int wrong = 0;
    for (int64_t i = 0; i < WIDTH; i++)
        wrong += !(fabs((double)x[i] + sum[i] - (double)actual[i]) <= TOLERANCE);
    return wrong;
}

int main(void)
{
    fill(gain, WIDTH, 1, 0.25F);
    fill(qkv, WIDTH * QKV, 0, 0.04F);
    fill(up, WIDTH * HIDDEN, 0, 0.04F);
    fill(down, HIDDEN * WIDTH, 0, 0.04F);
    fill(input, MAX_ROWS * WIDTH, 0, 2);

    kpick_context *context;
    check(kpick_context_create(NULL, &context));
    check(kpick_sgemm_op(context, &sgemm_op));
    check(kpick_rmsnorm_op(context, &rmsnorm_op));
    check(kpick_saxpy_op(context, &saxpy_op));
    tune();
    run_block(BLOCK_ROWS);
    kpick_context_destroy(context);

    int wrong = 0;
    for (int64_t row = 0; row < BLOCK_ROWS; row++)
        wrong += count_wrong(input + row * WIDTH, output + row * WIDTH);
    if (wrong) {
        fprintf(stderr, "startup: %d outputs of the MLP block are wrong\n", wrong);
        return EXIT_FAILURE;
    }
    printf("\nMLP block on %d rows: correct, within %g of double precision\n", BLOCK_ROWS,
           TOLERANCE);
    return EXIT_SUCCESS;
}
