/* What Linux can tell of the time that the calling thread was kept off the CPU. */
#ifndef KPICK_MEASURE_STALL_H
#define KPICK_MEASURE_STALL_H

#include <stdbool.h>
#include <stdint.h>

/* The running total. False if this system keeps none. A thread's first call opens a file, which
 * stays open until the thread ends. */
bool stall_total_ns(uint64_t *total);

/* Whether the process has ever had a second thread. */
bool stall_may_be_own_threads(void);

/* A running total of the CPU time of the process's other threads, to within a microsecond or so. */
int64_t stall_other_threads_ns(void);

#endif
