/* Sorting times, and reading quantiles off them. */
#ifndef KPICK_SUPPORT_QUANTILE_H
#define KPICK_SUPPORT_QUANTILE_H

#include <stddef.h>

void sort_values(double *values, size_t count);

/* Of at least one value, ascending. */
double sorted_quantile(const double *sorted, size_t count, double share);

#endif
