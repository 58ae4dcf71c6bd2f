/* sgemm for one row, for the instruction set whose header came first. Each float of B is used
 * once, so all that counts is to read B in the order that memory delivers fastest: a few long
 * streams side by side. Each further row reads B again. */
#ifndef KPICK_IMPLS_SGEMM_ROW_H
#define KPICK_IMPLS_SGEMM_ROW_H

#include "sgemm/prefetch.h"
#include "sgemm/sgemm.h"

#define STREAMS 8                       /* rows of B read side by side */
#define AHEAD ((size_t)512)             /* floats, when B comes from memory */
#define WORTH_ALIGNING (16 * VEC_LANES) /* floats that repay one more masked store */

INLINE void add_few(size_t streams, size_t count, const vec *a, const float *b, size_t ldb,
                    float *c, bool accumulate)
{
    vec_mask mask = vec_first(count);
    vec sum = accumulate ? vec_load_masked(c, mask) : vec_zero();
    UNROLL
    for (size_t s = 0; s < streams; s++)
        sum = vec_fma(a[s], vec_load_masked(b + s * ldb, mask), sum);
    vec_store_masked(c, mask, sum);
}

/* Adds rows p, p + apart and so on of B to C, which the first row overwrites. */
INLINE void add_rows(size_t streams, cache_level level, const sgemm_problem *problem, size_t p,
                     size_t apart)
{
    size_t n = problem->n, ldb = apart * problem->ldb;
    const float *b = problem->b + p * problem->ldb;
    float *c = problem->c;
    bool accumulate = p > 0 || problem->accumulate;
    vec a[STREAMS];
    UNROLL
    for (size_t s = 0; s < streams; s++)
        a[s] = vec_splat(problem->a[p + s * apart]);

    size_t j = n >= WORTH_ALIGNING ? floats_to_alignment(problem->b, VEC_LANES) : 0;
    if (j)
        add_few(streams, j, a, b, ldb, c, accumulate);
    for (; j + VEC_LANES <= n; j += VEC_LANES) {
        vec sum = accumulate ? vec_load(c + j) : vec_zero();
        UNROLL
        for (size_t s = 0; s < streams; s++) {
            prefetch(level, b + s * ldb + j, AHEAD, 1);
            sum = vec_fma(a[s], vec_load(b + s * ldb + j), sum);
        }
        vec_store(c + j, sum);
    }
    if (j < n)
        add_few(streams, n - j, a, b + j, ldb, c + j, accumulate);
}

static void multiply_first_row(const sgemm_problem *problem)
{
    size_t apart = sgemm_stream_rows(problem->k, STREAMS), p = 0;
    for (; p < apart; p++) {
        if (sgemm_outgrows_caches(problem))
            add_rows(STREAMS, TO_L2, problem, p, apart);
        else
            add_rows(STREAMS, TO_NOWHERE, problem, p, apart);
    }
    for (p *= STREAMS; p + STREAMS <= problem->k; p += STREAMS)
        add_rows(STREAMS, TO_NOWHERE, problem, p, 1);
    for (; p < problem->k; p++)
        add_rows(1, TO_NOWHERE, problem, p, 1);
}

static int multiply(const sgemm_problem *problem, void *user)
{
    (void)user;
    for (size_t i = 0; i < problem->m; i++) {
        sgemm_problem rest = sgemm_part(problem, i, 0, 0);
        multiply_first_row(&rest);
    }
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

#define SGEMM_ROW_IMPL                                                                             \
    {                                                                                              \
        .name = VEC_NAME "_row", .version = "4", .isa = VEC_ISA, .run = run                        \
    }

#endif
