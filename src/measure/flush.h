/* Pushes an impl's data out of the CPU's caches. */
#ifndef KPICK_MEASURE_FLUSH_H
#define KPICK_MEASURE_FLUSH_H

#include <stdbool.h>

/* Reads a buffer of three times the largest cache, from 32 to 768 MiB, which the first call maps
 * for the life of the process. False if there is no memory for it. Thread safe. */
bool flush_cpu_caches(void);

#endif
