/* Reads the host's state from /proc and /sys. `root` goes before each path: "" but in tests. Each
 * number is KPICK_UNKNOWN where it cannot be read. Nothing here allocates. */
#ifndef KPICK_MEASURE_HOST_H
#define KPICK_MEASURE_HOST_H

#include "measure/conditions.h"

/* Online when first asked; at least 1. */
double host_cpus(void);

double host_load(const char *root);

/* Of one CPU; "" if unknown. */
void host_governor(const char *root, int cpu, char governor[MAX_GOVERNOR]);

/* The largest cache that any one of the first `cpus` CPUs can use. */
double host_largest_cache_bytes(const char *root, int cpus);

/* The running total for the process's cgroup, v1 or v2, and those above it. */
double host_throttled_ns(const char *root);

#endif
