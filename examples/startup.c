/* Tunes the bundled ops on the layer shapes of GPT-2 small, as a program would at startup, then
 * runs a transformer MLP block through the winners and checks its output.
 *
 * Usage: startup [CACHE_FILE]. With no file and no $KPICK_CACHE, nothing is stored. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <kpick/ops.h>

#define WIDTH ((int64_t)768)
#define HIDDEN (4 * WIDTH)
#define ROWS 64
#define EPSILON 1e-5
#define TOLERANCE 1e-4

static kpick_op *sgemm_op, *rmsnorm_op, *saxpy_op;

static float gain[WIDTH], up[WIDTH * HIDDEN], down[HIDDEN * WIDTH];
static float input[ROWS * WIDTH], normed[ROWS * WIDTH], hidden[ROWS * HIDDEN];
static float update[ROWS * WIDTH], output[ROWS * WIDTH];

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

static void sgemm(int64_t m, int64_t n, int64_t k, const float *a, const float *b, float *c)
{
    kpick_sgemm_args args = {
        .struct_size = sizeof args, .m = m, .n = n, .k = k, .a = a, .b = b, .c = c};
    check(kpick_call(sgemm_op, (int64_t[]){m, n, k}, &args));
}

static void rmsnorm(const float *x, float *y)
{
    kpick_rmsnorm_args args = {.struct_size = sizeof args,
                               .rows = ROWS,
                               .width = WIDTH,
                               .x = x,
                               .weight = gain,
                               .y = y,
                               .epsilon = EPSILON};
    check(kpick_call(rmsnorm_op, (int64_t[]){ROWS, WIDTH}, &args));
}

static void add(int64_t n, const float *x, float *y)
{
    kpick_saxpy_args args = {.struct_size = sizeof args, .n = n, .x = x, .y = y, .alpha = 1};
    check(kpick_call(saxpy_op, &n, &args));
}

/* A dash stands for what was not measured, as when KPICK_FORCE names the winner. */
static void print_figure(double value, int decimals, const char *unit)
{
    if (value > 0)
        printf(" %*.*f%s", 12 - (int)strlen(unit), decimals, value, unit);
    else
        printf(" %12s", "-");
}

static void print_decision(kpick_op *op, const int64_t *shape)
{
    kpick_decision *decision;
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
}

static void print_decisions(const kpick_suite *suite)
{
    printf("%-8s %-17s %-14s %-11s %12s %12s %12s\n", "op", "shape", "winner", "verdict", "time",
           "vs runner-up", "vs reference");
    for (size_t i = 0; i < kpick_suite_case_count(suite); i++) {
        const kpick_case *each = kpick_suite_case_at(suite, i);
        print_decision(each->op, each->shape);
    }
    putchar('\n');
}

static double now_ms(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static kpick_context *start_up(const char *cache_path)
{
    double start_ms = now_ms();
    kpick_context *context;
    kpick_context_options options = {.struct_size = sizeof options, .cache_path = cache_path};
    check(kpick_context_create(&options, &context));

    kpick_suite *suite;
    check(kpick_suite_create(&suite));
    check(kpick_ops_suite(context, NULL, suite));
    check(kpick_op_find(context, "sgemm", &sgemm_op));
    check(kpick_op_find(context, "rmsnorm", &rmsnorm_op));
    check(kpick_op_find(context, "saxpy", &saxpy_op));
    /* Impls that this cannot part are close, and live calls go on racing them. */
    kpick_policy brisk = {.struct_size = sizeof brisk, .tune_budget_ns = 20000000};
    check(kpick_op_set_policy(sgemm_op, &brisk));

    kpick_tune_summary summary = {.struct_size = sizeof summary};
    check(kpick_suite_tune(suite, NULL, &summary));
    double elapsed_ms = now_ms() - start_ms;

    if (summary.trials > 0 || !cache_path)
        print_decisions(suite);
    printf("%s start: tuned in %.1f ms, with %" PRIu64 " trials; %" PRIu64
           " of %zu shapes needed no race\n",
           summary.trials ? "Cold" : "Warm", elapsed_ms, summary.trials, summary.settled,
           kpick_suite_case_count(suite));
    kpick_suite_destroy(suite);
    return context;
}

static double gelu(double x)
{
    return x * (1 + erf(x / sqrt(2))) / 2;
}

/* output = input + gelu(rmsnorm(input) up) down */
static void run_block(void)
{
    rmsnorm(input, normed);
    sgemm(ROWS, HIDDEN, WIDTH, normed, up, hidden);
    for (int64_t i = 0; i < ROWS * HIDDEN; i++)
        hidden[i] = (float)gelu((double)hidden[i]);
    sgemm(ROWS, WIDTH, HIDDEN, hidden, down, update);
    memcpy(output, input, sizeof output);
    add(ROWS * WIDTH, update, output);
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

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs("usage: startup [CACHE_FILE]\n", stderr);
        return 2;
    }
    fill(gain, WIDTH, 1, 0.25F);
    fill(up, WIDTH * HIDDEN, 0, 0.04F);
    fill(down, HIDDEN * WIDTH, 0, 0.04F);
    fill(input, ROWS * WIDTH, 0, 2);

    kpick_context *context = start_up(argc > 1 ? argv[1] : NULL);
    run_block();
    kpick_context_destroy(context);

    int wrong = 0;
    for (int64_t row = 0; row < ROWS; row++)
        wrong += count_wrong(input + row * WIDTH, output + row * WIDTH);
    if (wrong) {
        fprintf(stderr, "startup: %d outputs of the MLP block are wrong\n", wrong);
        return EXIT_FAILURE;
    }
    printf("MLP block on %d rows: correct, within %g of double precision\n", ROWS, TOLERANCE);
    return EXIT_SUCCESS;
}
