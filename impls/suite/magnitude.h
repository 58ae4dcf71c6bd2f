/* How large an input's values are, which decides how much rounding error a check allows. */
#ifndef KPICK_IMPLS_SUITE_MAGNITUDE_H
#define KPICK_IMPLS_SUITE_MAGNITUDE_H

#include <stdbool.h>
#include <stdint.h>

#define UNIT_ROUNDOFF 0x1p-24 /* of a float */

/* Of the finite values, and neither is negative. */
typedef struct {
    double largest, mean;
} magnitude;

/* On a GPU only the suite's own arguments are checked, so their magnitude is known unread. */
magnitude magnitude_of(const float *matrix, int64_t rows, int64_t columns, int64_t ld, bool on_gpu);

/* What a sum of k products may be off by, when it is added to at most `held`. */
double product_error(magnitude a, magnitude b, double k, double held);

#endif
