/* A thread for each element of C. */
#include "gpu/builtins.cuh"
#include "sgemm/parameters.h"

constexpr uint32_t THREADS = 64, COLUMNS = 32;

KERNEL(sgemm_reference, THREADS, sgemm_parameters)
{
    uint32_t across = (p.n + COLUMNS - 1) / COLUMNS;
    uint32_t row = group_index() / across * (THREADS / COLUMNS) + thread_index() / COLUMNS;
    uint32_t column = group_index() % across * COLUMNS + thread_index() % COLUMNS;
    if (row >= p.m || column >= p.n)
        return;
    float sum = p.accumulate ? p.c[row * p.ldc + column] : 0;
    for (uint32_t i = 0; i < p.k; i++)
        sum += p.a[row * p.lda + i] * p.b[i * p.ldb + column];
    p.c[row * p.ldc + column] = sum;
}
