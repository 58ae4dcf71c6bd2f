/* What Linux can tell of the time that the calling thread was kept off the CPU. Nothing here
 * changes errno or is a cancellation point. */
#ifndef KPICK_MEASURE_STALL_H
#define KPICK_MEASURE_STALL_H

#include <stdbool.h>
#include <stdint.h>

/* Each context holds one from its creation to its end. While any is held, a thread that has read
 * its total keeps a file open; the last release closes them all. */
void stall_hold(void);
void stall_release(void);

/* The running total. False if this system keeps none. */
bool stall_total_ns(uint64_t *total);

/* Whether the process has ever had a second thread. */
bool stall_may_be_own_threads(void);

/* A running total of the CPU time of the process's other threads, to within a microsecond or so. */
int64_t stall_other_threads_ns(void);

#endif
