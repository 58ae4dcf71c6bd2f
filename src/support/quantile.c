#include "support/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_values(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
}

double sorted_quantile(const double *sorted, size_t count, double share)
{
    return sorted[(size_t)round(share * (double)(count - 1))];
}
