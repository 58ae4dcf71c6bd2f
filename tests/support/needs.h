/* Each skips the test where the build or the machine lacks something. None asks kpick, which could
 * then turn a fault of its own into a skip. */
#ifndef KPICK_TESTS_NEEDS_H
#define KPICK_TESTS_NEEDS_H

#include <stdbool.h>

/* "openmp", "vulkan", "sanitizer", or an arch's kernels, as in "cuda kernels". */
bool is_built(const char *feature);
void need_built(const char *feature);

void need_kernels(const char *arch);
void need_lavapipe(void);
void need_stall_counter(void);

#endif
