#include "support/spread.h"

#include <stdlib.h>

#include "support/targets.h"

spread exactly(double value)
{
    return (spread){value, value, value};
}

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

spread spread_of_ratios(const double *over, const double *under, size_t rounds)
{
    double *sorted = require_memory(rounds * sizeof *sorted);
    for (size_t i = 0; i < rounds; i++)
        sorted[i] = under ? over[i] / under[i] : over[i];
    qsort(sorted, rounds, sizeof *sorted, compare_doubles);
    spread result = {sorted[rounds / 4], sorted[rounds / 2], sorted[3 * rounds / 4]};
    free(sorted);
    return result;
}

spread spread_of(const double *values, size_t rounds)
{
    return spread_of_ratios(values, NULL, rounds);
}
