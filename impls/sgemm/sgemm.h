/* What the impls of sgemm and sgemm_nt share. */
#ifndef KPICK_IMPLS_SGEMM_H
#define KPICK_IMPLS_SGEMM_H

#include <kpick/ops.h>

#include "common/bundled.h"

extern const bundled_impl sgemm_reference, sgemm_nt_reference;
extern const bundled_impl sgemm_avx2_packed, sgemm_avx2_skinny, sgemm_avx2_row;
extern const bundled_impl sgemm_avx512_packed, sgemm_avx512_skinny, sgemm_avx512_row;

/* Checked arguments, with the defaults filled in. m, n and k are at least 1. */
typedef struct {
    size_t m, n, k, lda, ldb, ldc;
    const float *a, *b;
    float *c;
    bool transposed; /* b is n by k */
    bool accumulate;
} sgemm_problem;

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

/* Zeroes C, unless the problem accumulates. */
void sgemm_clear(const sgemm_problem *problem);

#endif
