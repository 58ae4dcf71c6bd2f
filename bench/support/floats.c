#include "support/floats.h"

#include <stdlib.h>

#include "support/random.h"
#include "support/targets.h"

float *random_floats(size_t count, bool aligned)
{
    static uint64_t seed;
    size_t bytes = count * sizeof(float);
    float *values = aligned ? aligned_alloc(64, (bytes + 63) / 64 * 64) : malloc(bytes);
    require_that(values, "an array", "does not fit in memory");
    for (size_t i = 0; values && i < count; i++)
        values[i] = (float)(2 * random_unit(&seed) - 1);
    return values;
}
