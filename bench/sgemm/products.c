#include "sgemm/products.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sgemm/ceilings.h"
#include "support/floats.h"
#include "support/targets.h"

#define BATCH_NS 1e6

/* The places of one form's contenders, and of the ceilings after all the forms. */
enum { KPICK, SGEMM, SGEMV = SGEMM + MAX_BLAS_PEERS, PLACES = SGEMV + MAX_BLAS_PEERS };
enum { FMA = FORMS * PLACES, READ, CONTENDERS };

typedef struct {
    kpick_sgemm_args args;
    product_form form;
    kpick_plan *plan;
    const blas *peer;
} product;

static void run_kpick(void *user)
{
    product *job = user;
    require(kpick_plan_call(job->plan, &job->args));
}

static void run_sgemm(void *user)
{
    const product *job = user;
    int m = (int)job->args.m, n = (int)job->args.n, k = (int)job->args.k;
    bool transposed = job->form == TRANSPOSED;
    job->peer->sgemm(BLAS_ROW_MAJOR, BLAS_AS_STORED, transposed ? BLAS_TRANSPOSED : BLAS_AS_STORED,
                     m, n, k, 1, job->args.a, k, job->args.b, transposed ? k : n,
                     job->form == ACCUMULATING ? 1.0F : 0.0F, job->args.c, n);
}

static void run_sgemv(void *user)
{
    const product *job = user;
    int n = (int)job->args.n, k = (int)job->args.k;
    bool transposed = job->form == TRANSPOSED;
    int rows = transposed ? n : k, columns = transposed ? k : n;
    job->peer->sgemv(BLAS_ROW_MAJOR, transposed ? BLAS_AS_STORED : BLAS_TRANSPOSED, rows, columns,
                     1, job->args.b, columns, job->args.a, 1,
                     job->form == ACCUMULATING ? 1.0F : 0.0F, job->args.c, 1);
}

static void check_agreement(const contender *places, const kpick_sgemm_args *args)
{
    size_t count = (size_t)(args->m * args->n), bytes = count * sizeof(float);
    float *before = random_floats(args->m * args->n, false), *expected = require_memory(bytes);
    float tolerance = 8 * FLT_EPSILON * (float)(args->k + 1);
    for (size_t place = KPICK; place < PLACES; place++) {
        if (!places[place].run)
            continue;
        memcpy(args->c, before, bytes);
        places[place].run(places[place].user);
        if (place == KPICK)
            memcpy(expected, args->c, bytes);
        for (size_t i = 0; i < count; i++) {
            if (fabsf(args->c[i] - expected[i]) <= tolerance)
                continue;
            fprintf(stderr, "element %zu is %g by kpick, but %g by %s\n", i, expected[i],
                    args->c[i], places[place].name);
            exit(2);
        }
    }
    free(before);
    free(expected);
}

static void enter(const entrants *who, product job, product *jobs, contender *places)
{
    jobs[KPICK] = job;
    places[KPICK] = (contender){.name = "kpick", .run = run_kpick, .user = &jobs[KPICK]};
    for (size_t i = 0; i < who->peer_count; i++) {
        job.peer = &who->peers[i];
        jobs[SGEMM + i] = job;
        places[SGEMM + i] =
            (contender){.name = job.peer->name, .run = run_sgemm, .user = &jobs[SGEMM + i]};
        places[SGEMV + i] = places[SGEMM + i];
        places[SGEMV + i].run = job.args.m == 1 ? run_sgemv : NULL;
    }
}

static contender fastest(const contender *peers, size_t rounds)
{
    contender best = {0};
    for (size_t i = 0; i < MAX_BLAS_PEERS; i++)
        if (peers[i].run && (!best.run || spread_of(peers[i].ns, rounds).median <
                                              spread_of(best.ns, rounds).median))
            best = peers[i];
    return best;
}

void time_shape(const entrants *who, const int64_t shape[3], size_t form_count, shape_times *out)
{
    int64_t m = shape[0], n = shape[1], k = shape[2];
    /* Aligned no better than most callers' arrays. */
    float *a = random_floats(m * k, false), *b = random_floats(k * n, false),
          *c = random_floats(m * n, false);
    contender *all = require_memory(CONTENDERS * sizeof *all);
    product jobs[FORMS][PLACES];
    for (size_t form = 0; form < form_count; form++) {
        kpick_op *op = form == TRANSPOSED ? who->sgemm_nt : who->sgemm;
        product job = {.args = {sizeof job.args, m, n, k, 0, 0, 0, a, b, c,
                                form == ACCUMULATING ? KPICK_SGEMM_ACCUMULATE : 0},
                       .form = (product_form)form};
        if (form != ACCUMULATING)
            require(kpick_tune(op, shape, &job.args));
        require(kpick_plan_get(op, shape, &job.plan));
        out->forms[form].winner = kpick_winner(op, shape);
        enter(who, job, jobs[form], all + form * PLACES);
        check_agreement(all + form * PLACES, &job.args);
    }
    ceilings limits = ceilings_here();
    all[FMA].run = limits.fma;
    all[READ] = (contender){.run = limits.read, .user = &(float_span){b, (size_t)(k * n)}};

    double flops = 2.0 * (double)m * (double)n * (double)k;
    out->rounds = flops > 5e8 ? 5 : 9;
    time_rounds(all, CONTENDERS, out->rounds, BATCH_NS);
    for (size_t round = 0; round < out->rounds; round++) {
        out->peak_ns[round] = limits.fma ? all[FMA].ns[round] * flops / limits.fma_flops : 0;
        out->bound_ns[round] = fmax(out->peak_ns[round], all[READ].ns[round]);
    }
    for (size_t form = 0; form < form_count; form++) {
        const contender *places = all + form * PLACES;
        form_times *times = &out->forms[form];
        times->kpick = places[KPICK];
        times->sgemm = fastest(places + SGEMM, out->rounds);
        times->sgemv = fastest(places + SGEMV, out->rounds);
        memcpy(times->peers, places + SGEMM, sizeof times->peers);
        kpick_plan_release(jobs[form][KPICK].plan);
    }
    free(all);
    free(a);
    free(b);
    free(c);
}
