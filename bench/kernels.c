/* Tuned saxpy, rmsnorm and attention beside OpenBLAS, their own references at -O3 -march=native,
 * and the memory bandwidth. Each ratio is the peer's time over kpick's, in the same round.
 * An op's name as the argument runs that op alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "attention/attention.h"
#include "kernels/contest.h"
#include "kernels/traffic.h"
#include "rmsnorm/rmsnorm.h"
#include "saxpy/saxpy.h"
#include "sgemm/ceilings.h"
#include "support/blas.h"
#include "support/floats.h"
#include "support/targets.h"

#define LEVEL 0.95
#define BATCH_NS 3e5
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { OURS, NATIVE, BANDWIDTH, FIRST_BLAS, CONTENDERS = FIRST_BLAS + MAX_BLAS_PEERS };

static size_t rounds_for(size_t bytes)
{
    return bytes > 30000000 ? 11 : 41;
}

/* Within L2 an op's arithmetic counts, and a loop that has none is only a bound. */
static target bandwidth_target(size_t bytes)
{
    long l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > (l2 > 0 ? (size_t)l2 : 1 << 20) ? at_least(LEVEL) : no_target();
}

static void print_start(const char *label, const contender *ours, size_t rounds, double work,
                        const char *unit)
{
    spread ns = spread_of(ours->ns, rounds);
    figure(ns, "ns", no_target(), "%s", label);
    figure((spread){work / ns.high, work / ns.median, work / ns.low}, unit, no_target(), "%s: rate",
           label);
    printf("%-35s %-16s %10.1f %6.1f", label, ours->name, ns.median, work / ns.median);
}

static void print_ratio(const char *label, const char *peer, spread ratio, target wanted)
{
    printf("  %5.2f %5.2f-%-5.2f %-6s", ratio.median, ratio.low, ratio.high,
           figure(ratio, "x", wanted, "%s: against %s", label, peer));
}

static void print_peer(const char *label, const contender *all, size_t peer, size_t rounds,
                       target wanted)
{
    print_ratio(label, all[peer].name, spread_of_ratios(all[peer].ns, all[OURS].ns, rounds),
                wanted);
}

static void print_heading(const char *shape, const char *rate, const char *second,
                          const char *third)
{
    printf("\n%-35s %-16s %10s %6s  %-24s  %-24s  %s\n", shape, "winner", "ns", rate,
           "native reference", second, third);
}

typedef struct {
    const blas *library;
    const kpick_saxpy_args *args;
} blas_call;

static void call_blas(void *untyped)
{
    const blas_call *call = untyped;
    call->library->saxpy((int)call->args->n, call->args->alpha, call->args->x, 1, call->args->y, 1);
}

static void time_saxpy(op_pair ops, const blas *peers, size_t peer_count, int64_t n, bool aligned)
{
    traffic arrays = {random_floats(n, aligned), random_floats(n, aligned), n, 0};
    kpick_saxpy_args args = {sizeof args, n, arrays.first, arrays.second, 1e-3F, 0};
    planned_call calls[2];
    blas_call blas_calls[MAX_BLAS_PEERS];
    contender all[CONTENDERS] = {tuned_contender(ops.ours, &n, &args, &calls[0]),
                                 tuned_contender(ops.native, &n, &args, &calls[1]),
                                 {.name = "bandwidth", .run = update_second, .user = &arrays}};
    size_t count = FIRST_BLAS, bytes = 2 * sizeof(float) * n, rounds = rounds_for(bytes);
    for (size_t i = 0; i < peer_count; i++) {
        blas_calls[i] = (blas_call){&peers[i], &args};
        if (strcmp(peers[i].library, "OpenBLAS") == 0)
            all[count++] =
                (contender){.name = peers[i].name, .run = call_blas, .user = &blas_calls[i]};
    }
    time_rounds(all, count, rounds, BATCH_NS);

    char label[64];
    snprintf(label, sizeof label, "saxpy %ld, %s", (long)n, aligned ? "aligned" : "malloc");
    print_start(label, &all[OURS], rounds, 1.5 * (double)bytes, "GB/s");
    print_peer(label, all, NATIVE, rounds, at_least(LEVEL));
    print_peer(label, all, BANDWIDTH, rounds, bandwidth_target(bytes));
    size_t best = FIRST_BLAS;
    for (size_t i = best + 1; i < count; i++)
        if (spread_of_ratios(all[i].ns, all[best].ns, rounds).median < 1)
            best = i;
    if (best < count)
        print_peer(label, all, best, rounds, at_least(LEVEL));
    putchar('\n');
    free(arrays.first);
    free(arrays.second);
}

static void bench_saxpy(kpick_context *context)
{
    static const int64_t lengths[] = {1,    7,    16,    64,     100,     256,     768,
                                      3001, 8192, 65536, 500000, 2000000, 16000000};
    blas peers[MAX_BLAS_PEERS];
    size_t peer_count = blas_open_all(peers);
    op_pair ops = op_pair_create(context, kpick_saxpy_op, &saxpy_reference);
    print_heading("n", "GB/s", "bandwidth", "OpenBLAS");
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        require(kpick_rerace_all(ops.ours));
        time_saxpy(ops, peers, peer_count, lengths[i / 2], i % 2 == 0);
    }
}

static void time_rmsnorm(op_pair ops, const int64_t shape[2], bool aligned)
{
    size_t floats = shape[0] * shape[1], bytes = 2 * sizeof(float) * floats;
    traffic arrays = {random_floats(floats, aligned), random_floats(floats, aligned), floats, 0};
    float *weight = random_floats(shape[1], aligned);
    kpick_rmsnorm_args args = {sizeof args,       .rows = shape[0], .width = shape[1],
                               .x = arrays.first, .weight = weight, .y = arrays.second};
    planned_call calls[2];
    contender all[] = {tuned_contender(ops.ours, shape, &args, &calls[0]),
                       tuned_contender(ops.native, shape, &args, &calls[1]),
                       {.name = "bandwidth", .run = copy_to_second, .user = &arrays}};
    size_t rounds = rounds_for(bytes);
    time_rounds(all, COUNT_OF(all), rounds, BATCH_NS);

    char label[64];
    snprintf(label, sizeof label, "rmsnorm %ld x %ld, %s", (long)shape[0], (long)shape[1],
             aligned ? "aligned" : "malloc");
    print_start(label, &all[OURS], rounds, (double)bytes, "GB/s");
    print_peer(label, all, NATIVE, rounds, at_least(LEVEL));
    print_peer(label, all, BANDWIDTH, rounds, bandwidth_target(bytes));
    putchar('\n');
    free(arrays.first);
    free(arrays.second);
    free(weight);
}

static void bench_rmsnorm(kpick_context *context)
{
    static const int64_t shapes[][2] = {{1, 4},      {1, 64},     {32, 64},  {1, 768},
                                        {3, 1001},   {1, 4096},   {64, 768}, {512, 768},
                                        {512, 4096}, {4096, 4096}};
    op_pair ops = op_pair_create(context, kpick_rmsnorm_op, &rmsnorm_reference);
    print_heading("rows x width", "GB/s", "bandwidth (memcpy)", "");
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        require(kpick_rerace_all(ops.ours));
        time_rmsnorm(ops, shapes[i / 2], i % 2 == 0);
    }
}

static void time_attention(op_pair ops, const int64_t shape[ATTENTION_RANK], bool aligned)
{
    enum { PEAK = BANDWIDTH + 1, REFERENCE_ROUNDS = 3 };
    int64_t queries = shape[1], keys = shape[2], width = shape[0] * shape[3];
    traffic arrays = {random_floats(keys * width, aligned), random_floats(keys * width, aligned),
                      keys * width, 0};
    float *q = random_floats(queries * width, aligned),
          *o = random_floats(queries * width, aligned);
    kpick_attention_args args = {sizeof args,
                                 shape[0],
                                 queries,
                                 keys,
                                 shape[3],
                                 .q = q,
                                 .k = arrays.first,
                                 .v = arrays.second,
                                 .o = o,
                                 .causal = (uint32_t)shape[4]};
    planned_call calls[2];
    ceilings peak = ceilings_here();
    contender all[] = {tuned_contender(ops.ours, shape, &args, &calls[0]),
                       tuned_contender(ops.native, shape, &args, &calls[1]),
                       {.name = "bandwidth", .run = read_both, .user = &arrays},
                       {.name = "the FMA peak", .run = peak.fma}};
    /* The reference is too slow to take part in every round. */
    time_rounds(all, NATIVE + 1, REFERENCE_ROUNDS, BATCH_NS);
    spread over_native = spread_of_ratios(all[NATIVE].ns, all[OURS].ns, REFERENCE_ROUNDS);
    all[NATIVE].run = NULL;
    size_t bytes = 2 * sizeof(float) * keys * width, rounds = rounds_for(bytes);
    time_rounds(all, COUNT_OF(all), rounds, BATCH_NS);

    int64_t masked = shape[4] ? queries * (queries - 1) / 2 : 0;
    double flops = 4.0 * (double)((queries * keys - masked) * width);
    char label[64];
    snprintf(label, sizeof label, "%ldx%ldx%ldx%ld%s, %s", (long)shape[0], (long)queries,
             (long)keys, (long)shape[3], shape[4] ? " causal" : "", aligned ? "aligned" : "malloc");
    print_start(label, &all[OURS], rounds, flops, "GFLOP/s");
    print_ratio(label, "reference", over_native, at_least(LEVEL));
    print_peer(label, all, BANDWIDTH, rounds, queries == 1 ? bandwidth_target(bytes) : no_target());
    for (size_t i = 0; peak.fma && i < rounds; i++)
        all[PEAK].ns[i] *= flops / peak.fma_flops;
    if (peak.fma)
        print_peer(label, all, PEAK, rounds, no_target());
    putchar('\n');
    free(arrays.first);
    free(arrays.second);
    free(q);
    free(o);
}

static void bench_attention(kpick_context *context)
{
    static const int64_t shapes[][ATTENTION_RANK] = {
        {1, 1, 4, 64, 0},      {12, 1, 64, 64, 1},    {12, 1, 1024, 64, 1},  {8, 1, 1000, 128, 0},
        {2, 1, 1024, 576, 1},  {32, 1, 4096, 128, 1}, {12, 4, 512, 64, 1},   {12, 16, 16, 64, 1},
        {8, 37, 300, 96, 1},   {12, 128, 128, 64, 0}, {12, 128, 128, 64, 1}, {2, 512, 512, 64, 0},
        {2, 512, 512, 128, 1}, {2, 256, 256, 256, 1}, {1, 256, 256, 576, 0}};
    op_pair ops = op_pair_create(context, kpick_attention_op, &attention_reference);
    print_heading("heads x queries x keys x head size", "GFLOP/s", "bandwidth (K and V)",
                  "FMA peak");
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        time_attention(ops, shapes[i], false);
        if (shapes[i][1] == 1)
            time_attention(ops, shapes[i], true);
    }
}

int main(int argc, char **argv)
{
    bool saxpy = argc < 2 || strcmp(argv[1], "saxpy") == 0;
    bool rmsnorm = argc < 2 || strcmp(argv[1], "rmsnorm") == 0;
    bool attention = argc < 2 || strcmp(argv[1], "attention") == 0;
    if (argc > 2 || !(saxpy || rmsnorm || attention)) {
        fputs("usage: kernels [saxpy|rmsnorm|attention]\n", stderr);
        return 2;
    }
    kpick_context *context;
    require(kpick_context_create(NULL, &context));
    printf("Speed relative to each peer, with quartiles. Level means at least %.2f.\n", LEVEL);
    if (saxpy)
        bench_saxpy(context);
    if (rmsnorm)
        bench_rmsnorm(context);
    if (attention)
        bench_attention(context);
    kpick_context_destroy(context);
    return finish_benchmark("kernels");
}
