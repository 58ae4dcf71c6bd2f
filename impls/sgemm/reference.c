#include "sgemm/sgemm.h"

static int multiply(const sgemm_problem *problem, void *user)
{
    (void)user;
    for (size_t i = 0; i < problem->m; i++) {
        float *restrict c = problem->c + i * problem->ldc;
        for (size_t j = 0; j < problem->n; j++)
            c[j] = 0;
        for (size_t p = 0; p < problem->k; p++) {
            float a = problem->a[i * problem->lda + p];
            const float *restrict b = problem->b + p * problem->ldb;
            for (size_t j = 0; j < problem->n; j++)
                c[j] += a * b[j];
        }
    }
    return 0;
}

static int run(void *args, const kpick_launch *launch)
{
    return sgemm_run(args, launch, multiply);
}

const bundled_impl sgemm_reference = {
    .name = "reference",
    .version = "1",
    .run = run,
    .general = true,
};
