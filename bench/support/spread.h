/* A figure from many rounds: its median, and the quartiles around it. */
#ifndef KPICK_BENCH_SPREAD_H
#define KPICK_BENCH_SPREAD_H

#include <stddef.h>

typedef struct {
    double low, median, high;
} spread;

/* For a figure that was counted, or measured once. */
spread exactly(double value);

spread spread_of(const double *values, size_t rounds);

/* Of over[i] / under[i]: what slowed a whole round cancels out. */
spread spread_of_ratios(const double *over, const double *under, size_t rounds);

#endif
