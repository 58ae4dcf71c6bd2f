/* Times work on the host, with evidence of stalls where there is any. Thread safe. */
#ifndef KPICK_MEASURE_STOPWATCH_H
#define KPICK_MEASURE_STOPWATCH_H

#include <kpick/kpick.h>

#include "measure/excuse.h"

typedef struct {
    const host_clock *clock;
    bool checked;
    bool checks_threads;
    int64_t other_threads_ns;
    uint64_t outer_start_ns;
    uint64_t stalled_start_ns;
    uint64_t start_ns;
    excuses excused;
} stopwatch;

/* A thread that hands work to others is often kept off the CPU by them, which is no outside
 * disturbance. `check_threads` tells the two apart, for four more system calls. */
void stopwatch_start(stopwatch *timer, const host_clock *clock, bool check_threads);

/* The sample of one run that fills the whole interval. */
sample stopwatch_stop(stopwatch *timer);

/* Times a run by two readings of the clock alone. */
static inline sample glance_at(const host_clock *clock, const kpick_target *target, void *args,
                               int *code)
{
    excuses before = excuses_begin(clock);
    uint64_t start_ns = host_clock_now(clock);
    *code = target->run(args, &target->launch);
    double elapsed_ns = (double)(int64_t)(host_clock_now(clock) - start_ns);
    return excuses_end(before, (sample){.elapsed_ns = elapsed_ns, .runs = 1});
}

#endif
