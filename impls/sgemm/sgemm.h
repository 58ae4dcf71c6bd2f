/* What the impls of sgemm and sgemm_nt share. */
#ifndef KPICK_IMPLS_SGEMM_H
#define KPICK_IMPLS_SGEMM_H

#include <kpick/ops.h>

#include "common/bundled.h"

#define SGEMM_SHAPE_NAMES "m,n,k"

extern const bundled_impl sgemm_reference, sgemm_nt_reference;
extern const bundled_impl sgemm_avx2_packed, sgemm_avx2_skinny, sgemm_avx2_row;
extern const bundled_impl sgemm_avx512_packed, sgemm_avx512_skinny, sgemm_avx512_row;
extern const bundled_impl sgemm_nt_avx2_packed, sgemm_nt_avx2_dot;
extern const bundled_impl sgemm_nt_avx512_packed, sgemm_nt_avx512_dot;
extern const bundled_impl sgemm_neon_packed, sgemm_neon_skinny, sgemm_neon_row;
extern const bundled_impl sgemm_nt_neon_packed, sgemm_nt_neon_dot;
extern const bundled_impl *const sgemm_impls[], *const sgemm_nt_impls[]; /* end with NULL */

/* Checked arguments, with the defaults filled in. m, n and k are at least 1. */
typedef struct {
    size_t m, n, k, lda, ldb, ldc;
    const float *a, *b;
    float *c;
    kpick_constant *constant; /* that b lies in; may be NULL */
    bool transposed;          /* b is n by k */
    bool accumulate;
} sgemm_problem;

/* What is left from row i and column j of C, once the first p terms of each sum are done. */
static inline sgemm_problem sgemm_part(const sgemm_problem *whole, size_t i, size_t j, size_t p)
{
    sgemm_problem part = *whole;
    part.m -= i;
    part.n -= j;
    part.k -= p;
    part.a += i * part.lda + p;
    part.b += part.transposed ? j * part.ldb + p : p * part.ldb + j;
    part.c += i * part.ldc + j;
    part.accumulate |= p > 0;
    return part;
}

/* Prefetching B then pays even for a few rows. From a cache, it would only take load slots. */
static inline bool sgemm_outgrows_caches(const sgemm_problem *problem)
{
    return problem->n * problem->k * sizeof(float) >= (size_t)12 << 20;
}

/* For reading `rows` rows as `streams` streams that each run on through memory, which the hardware
 * prefetches best: the rows in each stream. Odd, so that the streams differ in their cache sets. */
static inline size_t sgemm_stream_rows(size_t rows, size_t streams)
{
    return rows < streams ? 0 : (rows / streams - 1) | 1;
}

/* Gets the impl's user, and returns as its run does. */
typedef int sgemm_kernel(const sgemm_problem *problem, void *user);

/* What is wrong with args, or NULL. */
const char *sgemm_fault(const kpick_sgemm_args *args, const int64_t *shape);
const char *sgemm_nt_fault(const kpick_sgemm_args *args, const int64_t *shape);

/* Of args with no fault, which may end before their flags. */
bool sgemm_accumulates(const kpick_sgemm_args *args);

/* Checks args, deals with empty matrices, and gives the kernel the rest. */
int sgemm_run(const kpick_sgemm_args *args, const kpick_launch *launch, sgemm_kernel *kernel);
int sgemm_nt_run(const kpick_sgemm_args *args, const kpick_launch *launch, sgemm_kernel *kernel);

/* As the references do. */
void sgemm_multiply_plainly(const sgemm_problem *problem);

/* Zeroes C, unless the problem accumulates. */
void sgemm_clear(const sgemm_problem *problem);

#endif
