/* Plain C. Every check waits for it, so its loops are in forms that compilers vectorise well. */
#include "sgemm/sgemm.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* a sanitizer keeps loops from vectorising */
#endif

enum { ROWS = 3, DEPTH = 4, PARTIAL_SUMS = 16 };

/* Adds `depth` rows of B, from row p, to `rows` rows of C, from row i. */
static inline __attribute__((always_inline)) void
add_rows(size_t rows, size_t depth, const sgemm_problem *problem, size_t i, size_t p)
{
    size_t n = problem->n, ldb = problem->ldb, ldc = problem->ldc;
    const float *b = problem->b + p * ldb;
    float *c = problem->c + i * ldc, a[ROWS][DEPTH];
    for (size_t r = 0; r < rows; r++)
        for (size_t q = 0; q < depth; q++)
            a[r][q] = problem->a[(i + r) * problem->lda + p + q];
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (size_t j = 0; j < n; j++) {
        float sums[ROWS];
        for (size_t r = 0; r < rows; r++)
            sums[r] = c[r * ldc + j];
        for (size_t q = 0; q < depth; q++)
            for (size_t r = 0; r < rows; r++)
                sums[r] += a[r][q] * b[q * ldb + j];
        for (size_t r = 0; r < rows; r++)
            c[r * ldc + j] = sums[r];
    }
}

static int multiply(const sgemm_problem *problem, void *user)
{
    (void)user;
    sgemm_clear(problem);
    size_t m = problem->m, p = 0;
    for (; p + DEPTH <= problem->k; p += DEPTH) {
        size_t i = 0;
        for (; i + ROWS <= m; i += ROWS)
            add_rows(ROWS, DEPTH, problem, i, p);
        for (; i < m; i++)
            add_rows(1, DEPTH, problem, i, p);
    }
    for (; p < problem->k; p++)
        for (size_t i = 0; i < m; i++)
            add_rows(1, 1, problem, i, p);
    return 0;
}

static float dot(const float *a, const float *b, size_t k)
{
    float partial[PARTIAL_SUMS] = {0}, sum = 0;
    size_t p = 0;
    for (; p + PARTIAL_SUMS <= k; p += PARTIAL_SUMS)
        for (size_t q = 0; q < PARTIAL_SUMS; q++)
            partial[q] += a[p + q] * b[p + q];
    for (; p < k; p++)
        sum += a[p] * b[p];
    for (size_t q = 0; q < PARTIAL_SUMS; q++)
        sum += partial[q];
    return sum;
}

static int multiply_transposed(const sgemm_problem *problem, void *user)
{
    (void)user;
    sgemm_clear(problem);
    for (size_t j = 0; j < problem->n; j++)
        for (size_t i = 0; i < problem->m; i++)
            problem->c[i * problem->ldc + j] +=
                dot(problem->a + i * problem->lda, problem->b + j * problem->ldb, problem->k);
    return 0;
}

void sgemm_multiply_plainly(const sgemm_problem *problem)
{
    (problem->transposed ? multiply_transposed : multiply)(problem, NULL);
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

static int run_transposed(void *args, const kpick_launch *launch)
{
    return sgemm_nt_run(args, launch, multiply_transposed);
}

const bundled_impl sgemm_reference = {
    .name = "reference",
    .version = "3",
    .run = run,
    .general = true,
};

const bundled_impl sgemm_nt_reference = {
    .name = "reference",
    .version = "1",
    .run = run_transposed,
    .general = true,
};
