/* Where threads start to pay, and whether the race finds that. Each shape is tuned three times: on
 * the single-threaded impls, on the threaded ones, and on all. Then the winners are timed. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kpick/ops.h>

#include "kernels/contest.h"
#include "support/floats.h"
#include "support/targets.h"

enum { THREADS = 2, ROUNDS = 21, MOST_FLOATS = 768 * 3072 };
enum { SINGLE, THREADED, RACED, FIELDS };

typedef struct {
    kpick_context *context;
    kpick_op *sgemm, *attention;
} field;

static void keep_only_threaded(kpick_op *op, const int64_t *shape)
{
    for (size_t i = 0; i < kpick_op_impl_count(op); i++)
        if (!strstr(kpick_op_impl_name(op, i), "_threads"))
            require(kpick_exclude(op, shape, kpick_op_impl_name(op, i), NULL));
}

static void compare(const char *label, kpick_op *const ops[FIELDS], const int64_t *shape,
                    void *args)
{
    keep_only_threaded(ops[THREADED], shape);
    planned_call calls[FIELDS];
    contender all[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        all[i] = tuned_contender(ops[i], shape, args, &calls[i]);
    time_rounds(all, FIELDS, ROUNDS, 2e6);

    spread gain = spread_of_ratios(all[SINGLE].ns, all[THREADED].ns, ROUNDS);
    spread pick =
        spread_of_ratios(all[gain.median > 1 ? THREADED : SINGLE].ns, all[RACED].ns, ROUNDS);
    figure(gain, "x", no_target(), "%s: %d threads against one", label, THREADS);
    printf("%-28s %9.1f  %5.2f %4.2f-%4.2f  %-26s %5.2f %s\n", label,
           spread_of(all[SINGLE].ns, ROUNDS).median / 1e3, gain.median, gain.low, gain.high,
           all[RACED].name, pick.median,
           figure(pick, "x", at_least(0.9), "%s: the pick against the better side", label));
}

static void compare_all(const field fields[FIELDS])
{
    static const int64_t products[][3] = {{16, 16, 16},    {32, 32, 32},  {48, 48, 48},
                                          {64, 64, 64},    {96, 96, 96},  {128, 128, 128},
                                          {512, 512, 512}, {1, 128, 128}, {1, 384, 384},
                                          {1, 3072, 768},  {8, 3072, 768}};
    static const int64_t attentions[][5] = {{2, 1, 16, 64, 1},   {12, 1, 16, 64, 1},
                                            {12, 1, 64, 64, 1},  {12, 1, 1024, 64, 1},
                                            {12, 16, 16, 64, 1}, {1, 512, 512, 64, 1}};
    float *a = random_floats(MOST_FLOATS, true), *b = random_floats(MOST_FLOATS, true);
    float *c = random_floats(MOST_FLOATS, true), *d = random_floats(MOST_FLOATS, true);
    char label[64];
    printf("%-28s %9s  %-15s  %-26s %s\n", "shape", "us on one", "gain from 2", "the race's pick",
           "against the better side");
    for (size_t i = 0; i < sizeof products / sizeof *products; i++) {
        const int64_t *shape = products[i];
        kpick_sgemm_args args = {sizeof args, shape[0], shape[1], shape[2], .a = a, .b = b, .c = c};
        snprintf(label, sizeof label, "sgemm %ldx%ldx%ld", (long)args.m, (long)args.n,
                 (long)args.k);
        compare(label, (kpick_op *[]){fields[0].sgemm, fields[1].sgemm, fields[2].sgemm}, shape,
                &args);
    }
    for (size_t i = 0; i < sizeof attentions / sizeof *attentions; i++) {
        const int64_t *shape = attentions[i];
        kpick_attention_args args = {
            sizeof args, shape[0], shape[1], shape[2], shape[3],
            .q = a,      .k = b,   .v = d,   .o = c,   .causal = (uint32_t)shape[4]};
        snprintf(label, sizeof label, "attention %ldx%ldx%ldx%ld", (long)args.heads,
                 (long)args.queries, (long)args.keys, (long)args.head_size);
        compare(label,
                (kpick_op *[]){fields[0].attention, fields[1].attention, fields[2].attention},
                shape, &args);
    }
    free(a);
    free(b);
    free(c);
    free(d);
}

int main(void)
{
    field fields[FIELDS];
    kpick_status status = KPICK_OK;
    for (size_t i = 0; i < FIELDS; i++) {
        require(kpick_context_create(NULL, &fields[i].context));
        require(kpick_sgemm_op(fields[i].context, &fields[i].sgemm));
        require(kpick_attention_op(fields[i].context, &fields[i].attention));
        if (i != SINGLE && status == KPICK_OK)
            status = kpick_ops_add_threaded(fields[i].sgemm, THREADS);
        if (i != SINGLE && status == KPICK_OK)
            status = kpick_ops_add_threaded(fields[i].attention, THREADS);
    }
    cpu_set_t cpus;
    if (status == KPICK_ERROR_ABSENT)
        skipped("threads", kpick_last_error());
    else if (status != KPICK_OK)
        require(status);
    else if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) < THREADS)
        skipped("threads", "this process has one CPU");
    else
        compare_all(fields);
    for (size_t i = 0; i < FIELDS; i++)
        kpick_context_destroy(fields[i].context);
    return finish_benchmark("threads");
}
