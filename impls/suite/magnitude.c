#include "suite/magnitude.h"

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
