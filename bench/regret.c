/* Regret: what the picks cost beside the best possible, by a long measurement of every impl on
 * every shape that shares no code or sample with the races. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/ops.h>

#include "support/rounds.h"
#include "support/targets.h"

enum { MOST_IMPLS = 16, MOST_SHAPES = 32, ROUNDS = 31 };
static const double BATCH_NS = 1e6, MOST_REGRET = 1.02;

typedef struct {
    const char *op;
    size_t count;
    int64_t shapes[MOST_SHAPES][5];
} workload;

static workload matrix_products(const char *op)
{
    static const int64_t rows[] = {1, 2, 5, 16, 33, 100, 256};
    static const int64_t widths[][2] = {{384, 1536}, {1024, 1024}, {2560, 640}};
    workload made = {.op = op};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        for (size_t j = 0; j < sizeof widths / sizeof *widths; j++, made.count++) {
            made.shapes[made.count][0] = rows[i];
            memcpy(&made.shapes[made.count][1], widths[j], sizeof widths[j]);
        }
    }
    return made;
}

/* The bundled ops, in a context of their own. */
typedef struct {
    kpick_context *context;
    kpick_suite *suite;
    kpick_op *op;
    kpick_plan *plan;
    void *args;
} program;

static program open_program(const char *op)
{
    program made = {0};
    require(kpick_context_create(NULL, &made.context));
    require(kpick_suite_create(&made.suite));
    require(kpick_ops_suite(made.context, NULL, made.suite));
    require(kpick_op_find(made.context, op, &made.op));
    return made;
}

static void close_program(program *self)
{
    kpick_suite_destroy(self->suite);
    kpick_context_destroy(self->context);
}

static void call_plan(void *user)
{
    const program *self = user;
    require(kpick_plan_call(self->plan, self->args));
}

/* Each way of choosing has a cost in each round: in all, and with every shape weighing the same. */
typedef struct {
    double total_ns[ROUNDS];
    double log_sum[ROUNDS];
    size_t shapes; /* that it could serve */
} account;

static void charge(account *to, const contender *runner)
{
    for (size_t round = 0; round < ROUNDS; round++) {
        to->total_ns[round] += runner->ns[round];
        to->log_sum[round] += log(runner->ns[round]);
    }
    to->shapes++;
}

typedef struct {
    program tuned, forced[MOST_IMPLS];
    size_t impl_count;
    account best, picks, fixed[MOST_IMPLS];
} study;

static void study_shape(study *all, const int64_t *shape)
{
    const kpick_suite_op *maker = kpick_suite_hooks(all->tuned.suite, all->tuned.op);
    void *args = NULL;
    if (maker->make_args(shape, maker->user, &args) != 0)
        require(kpick_set_error(KPICK_ERROR_NO_MEMORY, "a case's arguments cannot be made"));
    require(kpick_tune(all->tuned.op, shape, args));

    contender impls[MOST_IMPLS] = {0};
    for (size_t i = 0; i < all->impl_count; i++) {
        program *each = &all->forced[i];
        each->args = args;
        impls[i].user = each;
        kpick_status status = kpick_call(each->op, shape, args);
        if (status == KPICK_ERROR_UNSUPPORTED)
            continue;
        require(status);
        require(kpick_plan_get(each->op, shape, &each->plan));
        impls[i].run = call_plan;
    }
    time_rounds(impls, all->impl_count, ROUNDS, BATCH_NS);
    maker->free_args(args, maker->user);

    const contender *best = NULL;
    for (size_t i = 0; i < all->impl_count; i++) {
        if (!impls[i].run)
            continue;
        charge(&all->fixed[i], &impls[i]);
        if (strcmp(kpick_op_impl_name(all->tuned.op, i), kpick_winner(all->tuned.op, shape)) == 0)
            charge(&all->picks, &impls[i]);
        if (!best || spread_of_ratios(impls[i].ns, best->ns, ROUNDS).median < 1)
            best = &impls[i];
    }
    charge(&all->best, best);
}

static spread total_over(const account *over, const account *under)
{
    return spread_of_ratios(over->total_ns, under->total_ns, ROUNDS);
}

static void print_account(const study *all, const char *name, const account *of, target wanted)
{
    const char *op = kpick_op_name(all->tuned.op);
    double means[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        means[round] = exp((of->log_sum[round] - all->best.log_sum[round]) / (double)of->shapes);
    spread total = total_over(of, &all->best), mean = spread_of(means, ROUNDS);
    figure(mean, "x", no_target(), "%s: %s over the best, geometric mean", op, name);
    printf("%-10s %-16s %7.3fx %7.3f to %6.3f %14.3fx  %s\n", op, name, total.median, total.low,
           total.high, mean.median,
           figure(total, "x", wanted, "%s: %s over the best, in total", op, name));
}

static void print_study(const study *all, const workload *work)
{
    print_account(all, "the picks", &all->picks, at_most(MOST_REGRET));
    bool beats_all = true, one_is_best = false;
    for (size_t i = 0; i < all->impl_count; i++) {
        const account *fixed = &all->fixed[i];
        if (fixed->shapes < work->count)
            continue;
        print_account(all, kpick_op_impl_name(all->tuned.op, i), fixed, no_target());
        one_is_best |= total_over(fixed, &all->best).median <= 1;
        beats_all &= total_over(&all->picks, fixed).median < 1;
    }
    char name[96];
    snprintf(name, sizeof name, "%s: the picks beat every fixed impl", work->op);
    if (one_is_best)
        skipped(name, "one impl totals as little as the best possible, so the picks can only tie");
    else
        printf("%s: %s\n", name, judge_target(beats_all, "%s", name));
    fflush(stdout);
}

static void study_workload(const workload *work)
{
    study *all = require_memory(sizeof *all);
    all->tuned = open_program(work->op);
    all->impl_count = kpick_op_impl_count(all->tuned.op);
    if (all->impl_count > MOST_IMPLS)
        require(kpick_set_error(KPICK_ERROR_LIMIT, "the op has too many impls"));
    for (size_t i = 0; i < all->impl_count; i++) {
        all->forced[i] = open_program(work->op);
        require(kpick_force(all->forced[i].op, kpick_op_impl_name(all->tuned.op, i)));
    }
    for (size_t i = 0; i < work->count; i++)
        study_shape(all, work->shapes[i]);
    print_study(all, work);
    for (size_t i = 0; i < all->impl_count; i++)
        close_program(&all->forced[i]);
    close_program(&all->tuned);
    free(all);
}

int main(void)
{
    const workload workloads[] = {
        matrix_products("sgemm"),
        matrix_products("sgemm_nt"),
        {"rmsnorm", 6, {{1, 384}, {1, 4096}, {7, 1000}, {32, 768}, {128, 2048}, {512, 4096}}},
        {"saxpy", 6, {{24}, {500}, {4096}, {50000}, {1000000}, {8000000}}},
        {"attention",
         5,
         {{12, 1, 512, 64, 0},
          {8, 4, 300, 128, 1},
          {4, 64, 64, 64, 1},
          {2, 128, 128, 96, 0},
          {1, 16, 256, 576, 0}}},
    };
    printf("Regret: cost over the best impl for each shape, in %d interleaved rounds. Picks are "
           "kpick_tune's,\nwith default options; a fixed impl is listed if it supports every "
           "shape. Target: %.2fx in total.\n",
           ROUNDS, MOST_REGRET);
    printf("%-10s %-16s %8s %17s %15s\n", "op", "choice", "total", "quartiles", "geometric mean");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        study_workload(&workloads[i]);
    return finish_benchmark("regret");
}
