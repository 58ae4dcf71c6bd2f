/* Prefetches, which may point anywhere, even past an array. */
#ifndef KPICK_IMPLS_SGEMM_PREFETCH_H
#define KPICK_IMPLS_SGEMM_PREFETCH_H

#include "simd/vector.h"

typedef enum { TO_NOWHERE, TO_L1, TO_L2 } cache_level;

INLINE void prefetch_line(cache_level level, const void *from, size_t bytes_ahead)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): as pointer arithmetic it could be undefined */
    const void *line = (const void *)((uintptr_t)from + bytes_ahead);
    if (level == TO_L1)
        __builtin_prefetch(line, 0, 3);
    else if (level == TO_L2)
        __builtin_prefetch(line, 0, 2);
}

/* Of `count` floats that start `ahead` floats after `from`. */
INLINE void prefetch(cache_level level, const float *from, size_t ahead, size_t count)
{
    for (size_t i = 0; i < count; i += LINE_FLOATS)
        prefetch_line(level, from, (ahead + i) * sizeof(float));
}

#endif
