/* Tuned sgemm and sgemm_nt beside OpenBLAS and BLIS, on one thread. Arguments such as 8x1024x1024
 * (m, n, k) replace the usual shapes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "sgemm/products.h"
#include "support/targets.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define SAME_SPEED 0.9 /* of the plain product */

enum { MAX_SHAPES = 256, MAX_SIZE = 16384, LAYERS_FOR_EACH = 3, LARGE_SQUARE = 1024 };

/* Each count of rows meets the next few layers, which are n by k, in turn. */
static const int64_t usual_rows[] = {1, 2, 4, 7, 8, 16, 25, 32, 64, 77, 128, 197, 256, 512};
static const int64_t usual_layers[][2] = {{384, 384},  {2304, 768},  {1024, 4096}, {1536, 384},
                                          {768, 3072}, {4096, 4096}, {768, 768},   {4096, 1024},
                                          {384, 1536}, {3072, 768},  {1024, 1024}};
static const int64_t squares[] = {1024, 1536};
static const char *const form_names[FORMS] = {"sgemm", "sgemm_nt", "accumulating"};

/* The medians of a ratio, over the shapes. */
typedef struct {
    size_t count;
    double log_sum, lowest;
} tally;

static struct {
    tally over_best[FORMS], over_sgemv[FORMS], over_plain[FORMS], of_peak[FORMS];
    tally over_peer[MAX_BLAS_PEERS], bound_over_best, of_bound;
} tallies;

static spread count_ratio(tally *into, const double *over, const double *under, size_t rounds)
{
    spread ratio = spread_of_ratios(over, under, rounds);
    into->lowest = into->count++ ? fmin(into->lowest, ratio.median) : ratio.median;
    into->log_sum += log(ratio.median);
    return ratio;
}

static spread geometric_mean(const tally *of)
{
    return exactly(exp(of->log_sum / (double)of->count));
}

static void print_ratio(spread ratio, const char *name, const char *what)
{
    figure(ratio, "x", no_target(), "%s, %s", name, what);
    printf("  %5.2f (%.2f-%.2f) %s", ratio.median, ratio.low, ratio.high, what);
}

static void report_form(const int64_t *shape, const shape_times *times, product_form form)
{
    const form_times *each = &times->forms[form];
    const double *ns = each->kpick.ns;
    size_t rounds = times->rounds;
    char size[64], name[96];
    snprintf(size, sizeof size, "%" PRId64 "x%" PRId64 "x%" PRId64, shape[0], shape[1], shape[2]);
    snprintf(name, sizeof name, "%s %s", form_names[form], size);
    double flops = 2.0 * (double)shape[0] * (double)shape[1] * (double)shape[2];
    printf("%-15s %-12s %-14s %6.1f", form == PLAIN ? size : "", form_names[form], each->winner,
           flops / spread_of(ns, rounds).median);

    /* Large squares have a target of their own, and stay out of the means. */
    bool is_square = shape[0] >= LARGE_SQUARE && shape[0] == shape[1] && shape[1] == shape[2];
    tally unused = {0};
    if (each->sgemm.run)
        print_ratio(
            count_ratio(is_square ? &unused : &tallies.over_best[form], each->sgemm.ns, ns, rounds),
            name, each->sgemm.name);
    if (each->sgemv.run)
        print_ratio(count_ratio(&tallies.over_sgemv[form], each->sgemv.ns, ns, rounds), name,
                    "sgemv");
    if (form != PLAIN)
        print_ratio(
            count_ratio(&tallies.over_plain[form], times->forms[PLAIN].kpick.ns, ns, rounds), name,
            "plain");
    if (is_square && times->peak_ns[0] > 0)
        print_ratio(count_ratio(&tallies.of_peak[form], times->peak_ns, ns, rounds), name,
                    "FMA peak");
    if (form == PLAIN && !is_square) {
        for (size_t i = 0; i < MAX_BLAS_PEERS && each->peers[i].run; i++)
            count_ratio(&tallies.over_peer[i], each->peers[i].ns, ns, rounds);
        if (times->bound_ns[0] > 0)
            print_ratio(count_ratio(&tallies.of_bound, times->bound_ns, ns, rounds), name, "bound");
        if (times->bound_ns[0] > 0 && each->sgemm.run)
            count_ratio(&tallies.bound_over_best, each->sgemm.ns, times->bound_ns, rounds);
    }
    putchar('\n');
}

static void summarise(const char *subject, const char *what, const tally *of, bool lowest,
                      target wanted)
{
    if (of->count == 0)
        return;
    spread value = lowest ? exactly(of->lowest) : geometric_mean(of);
    const char *kind = lowest ? "lowest" : "geometric mean";
    const char *verdict = figure(value, "x", wanted, "%s, %s, %s", subject, what, kind);
    printf("%-13s %-26s %-15s %5.2f", subject, what, kind, value.median);
    if (wanted.kind != NO_TARGET)
        printf("  at least %.2f  %s", wanted.bound, verdict);
    putchar('\n');
}

static void report_totals(const entrants *who)
{
    putchar('\n');
    for (size_t form = 0; form < FORMS; form++) {
        const char *name = form_names[form];
        summarise(name, "the fastest cblas_sgemm", &tallies.over_best[form], false,
                  form == PLAIN ? at_least(1.5) : no_target());
        summarise(name, "the fastest cblas_sgemm", &tallies.over_best[form], true, at_least(0.9));
        summarise(name, "the fastest cblas_sgemv", &tallies.over_sgemv[form], true, at_least(0.95));
        summarise(name, "FMA peak, large squares", &tallies.of_peak[form], true, at_least(0.85));
        summarise(name, "plain sgemm", &tallies.over_plain[form], false, at_least(SAME_SPEED));
        summarise(name, "plain sgemm", &tallies.over_plain[form], true, no_target());
    }
    for (size_t i = 0; i < who->peer_count; i++)
        summarise("sgemm", who->peers[i].name, &tallies.over_peer[i], false, no_target());
    summarise("sgemm", "the bound", &tallies.of_bound, false, no_target());
    summarise("the bound", "the fastest cblas_sgemm", &tallies.bound_over_best, false, no_target());
}

static bool parse_shape(const char *text, int64_t shape[3])
{
    for (int i = 0; i < 3; i++) {
        char *end;
        shape[i] = strtol(text, &end, 10);
        if (shape[i] < 1 || shape[i] > MAX_SIZE || (i < 2 ? *end != 'x' && *end != ',' : *end))
            return false;
        text = end + 1;
    }
    return true;
}

static size_t list_usual_shapes(int64_t shapes[][3])
{
    size_t count = 0;
    for (; count < COUNT_OF(usual_rows) * LAYERS_FOR_EACH; count++) {
        shapes[count][0] = usual_rows[count / LAYERS_FOR_EACH];
        shapes[count][1] = usual_layers[count % COUNT_OF(usual_layers)][0];
        shapes[count][2] = usual_layers[count % COUNT_OF(usual_layers)][1];
    }
    for (size_t i = 0; i < COUNT_OF(squares); i++, count++)
        shapes[count][0] = shapes[count][1] = shapes[count][2] = squares[i];
    return count;
}

int main(int argc, char **argv)
{
    static int64_t shapes[MAX_SHAPES][3];
    size_t count = argc > 1 ? (size_t)argc - 1 : list_usual_shapes(shapes);
    for (int i = 1; i < argc; i++) {
        if (i > MAX_SHAPES || !parse_shape(argv[i], shapes[i - 1])) {
            fprintf(stderr, "usage: sgemm [MxNxK ...], up to %d shapes with sizes from 1 to %d\n",
                    MAX_SHAPES, MAX_SIZE);
            return 2;
        }
    }
    puts("sgemm on one thread, measured");
    entrants who;
    who.peer_count = blas_open_all(who.peers);
    kpick_context *context;
    kpick_context_options options = {.struct_size = sizeof options, .cache_path = ""};
    require(kpick_context_create(&options, &context));
    require(kpick_sgemm_op(context, &who.sgemm));
    require(kpick_sgemm_nt_op(context, &who.sgemm_nt));

    puts("The bound is the slower of the FMA peak and one read of B.\n");
    printf("%-15s %-12s %-13s %s\n", "m x n x k", "form", "winner",
           "GFLOP/s  speed (quartiles) over that of the fastest peer, and others");
    static shape_times times;
    for (size_t i = 0; i < count; i++) {
        /* To save time, the other forms take one layer for each count of rows, and one square. */
        size_t form_count = argc > 1 || i % LAYERS_FOR_EACH == 0 ? FORMS : 1;
        time_shape(&who, shapes[i], form_count, &times);
        for (size_t form = 0; form < form_count; form++)
            report_form(shapes[i], &times, (product_form)form);
    }
    if (times.peak_ns[0] == 0)
        skipped("the FMA peak and the bound", "there is no loop for this CPU");
    report_totals(&who);
    kpick_context_destroy(context);
    return finish_benchmark("sgemm");
}
