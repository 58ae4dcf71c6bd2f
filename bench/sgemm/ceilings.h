/* Loops that no product can outrun: FMAs on registers alone, and reading memory. */
#ifndef KPICK_BENCH_SGEMM_CEILINGS_H
#define KPICK_BENCH_SGEMM_CEILINGS_H

#include <stddef.h>

typedef struct {
    const float *values;
    size_t count;
} float_span;

/* With the widest vectors of this CPU. The functions are NULL if there is no loop for it. */
typedef struct {
    void (*fma)(void *unused);
    double fma_flops; /* in one call */
    void (*read)(void *span);
} ceilings;

ceilings ceilings_here(void);

#endif
