#include "support/spread.h"

#include <stdlib.h>

#include "support/quantile.h"
#include "support/targets.h"

spread exactly(double value)
{
    return (spread){value, value, value};
}

spread spread_of_ratios(const double *over, const double *under, size_t rounds)
{
    double *sorted = require_memory(rounds * sizeof *sorted);
    for (size_t i = 0; i < rounds; i++)
        sorted[i] = under ? over[i] / under[i] : over[i];
    sort_values(sorted, rounds);
    spread result = {sorted[rounds / 4], sorted[rounds / 2], sorted[3 * rounds / 4]};
    free(sorted);
    return result;
}

spread spread_of(const double *values, size_t rounds)
{
    return spread_of_ratios(values, NULL, rounds);
}
