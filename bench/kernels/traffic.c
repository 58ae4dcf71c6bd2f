#include "kernels/traffic.h"

#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

#define LANES (VECTOR_BYTES / sizeof(float))

void read_both(void *arrays)
{
    traffic *self = arrays;
    const words *first = (words *)self->first, *second = (words *)self->second;
    words one = {0}, other = {0};
#pragma GCC unroll 4
    for (size_t i = 0, count = self->floats / LANES; i < count; i++) {
        one |= first[i];
        other |= second[i];
    }
    for (size_t lane = 0; lane < LANES; lane++)
        self->digest |= one[lane] | other[lane];
}

/* Only signs change, so the floats stay ordinary. */
void update_second(void *arrays)
{
    const traffic *self = arrays;
    words *first = (words *)self->first, *second = (words *)self->second;
#pragma GCC unroll 4
    for (size_t i = 0, count = self->floats / LANES; i < count; i++)
        second[i] ^= first[i] & 0x80000000U;
}

void copy_to_second(void *arrays)
{
    const traffic *self = arrays;
    memcpy(self->second, self->first, self->floats * sizeof(float));
}
