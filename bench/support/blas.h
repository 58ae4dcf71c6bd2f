/* The BLAS libraries that benchmarks compare with, opened at run time and held to one thread. */
#ifndef KPICK_BENCH_BLAS_H
#define KPICK_BENCH_BLAS_H

#include <stddef.h>

/* CBLAS's values. */
enum { BLAS_ROW_MAJOR = 101, BLAS_AS_STORED = 111, BLAS_TRANSPOSED = 112 };

enum { MAX_BLAS_PEERS = 4 };

typedef struct {
    const char *library; /* "OpenBLAS" or "BLIS" */
    char name[48];       /* with the kernel set in use */
    void (*sgemm)(int order, int a_form, int b_form, int m, int n, int k, float alpha,
                  const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
    void (*sgemv)(int order, int a_form, int rows, int columns, float alpha, const float *a,
                  int lda, const float *x, int x_step, float beta, float *y, int y_step);
    void (*saxpy)(int n, float alpha, const float *x, int x_step, float *y, int y_step);
} blas;

/* Loads OpenBLAS and BLIS for good, and returns how many entries it filled. Each is reported as a
 * fact, or as skipped. One that passes over its widest kernels for this CPU gets a second entry,
 * a copy held to those: compare with the stronger.
 * Call it once, before any thread starts: it forks, and changes the environment. */
size_t blas_open_all(blas peers[MAX_BLAS_PEERS]);

#endif
