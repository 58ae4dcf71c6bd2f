/* Inputs for the kernels. */
#ifndef KPICK_BENCH_FLOATS_H
#define KPICK_BENCH_FLOATS_H

#include <stdbool.h>
#include <stddef.h>

/* Seeded values from -1 to 1, for you to free. On a cache line, or wherever malloc puts them. */
float *random_floats(size_t count, bool aligned);

#endif
