/* Memory bandwidth: each op's traffic on the op's own arrays, with none of its arithmetic. */
#ifndef KPICK_BENCH_KERNELS_TRAFFIC_H
#define KPICK_BENCH_KERNELS_TRAFFIC_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float *first, *second;
    size_t floats;   /* in each */
    uint32_t digest; /* keeps the reads */
} traffic;

/* Each takes a traffic. */
void read_both(void *arrays);
void update_second(void *arrays);
void copy_to_second(void *arrays); /* by the C library, which may bypass the caches */

#endif
