#include "suite/magnitude.h"

#include <float.h>
#include <math.h>

#include "common/arguments.h"

magnitude magnitude_of(const float *matrix, int64_t rows, int64_t columns, int64_t ld, bool on_gpu)
{
    if (on_gpu || rows == 0 || columns == 0)
        return (magnitude){.largest = 1};
    double largest = 0, sum = 0;
    for (int64_t i = 0; i < rows; i++) {
        const float *row = matrix + i * leading_dimension(ld, columns);
        for (int64_t j = 0; j < columns; j++) {
            double value = isfinite(row[j]) ? (double)row[j] : 0;
            largest = fabs(value) > largest ? fabs(value) : largest;
            sum += value;
        }
    }
    return (magnitude){largest, fabs(sum) / ((double)rows * (double)columns)};
}

/* Terms of mixed signs make k errors of mixed signs in a sum of about sqrt(k) terms, which is
 * linear in k. What the terms have in common adds up, and so may its errors. What the output held
 * may be rounded once for each term. */
double product_error(magnitude a, magnitude b, double k, double held)
{
    return UNIT_ROUNDOFF * k * (16 * a.largest * b.largest + k * a.mean * b.mean + 2 * held) +
           (double)FLT_MIN;
}
