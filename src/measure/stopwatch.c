#include "measure/stopwatch.h"

#include <time.h>

#include "measure/stall.h"
#include "support/monotonic.h"

static bool read_stalls(const host_clock *clock, uint64_t *total)
{
    if (!clock->stalled_ns)
        return !clock->now_ns && stall_total_ns(total);
    *total = clock->stalled_ns(clock->user);
    return true;
}

/* The thread's last reading of the system's counter, and the clock just before it. */
static _Thread_local struct {
    uint64_t clock_ns, stalled_ns;
} last_reading;

static bool uses_system_counter(const host_clock *clock)
{
    return !clock->stalled_ns && !clock->now_ns;
}

/* A trial that follows another at once shares a reading with it. The outer interval then starts
 * before that reading, and so still holds every stall. */
static bool share_last_reading(stopwatch *timer)
{
    enum { LONGEST_GAP_NS = 3000 };
    bool clock_sees_gaps = timer->clock->read_cost_ns > 0;
    if (!clock_sees_gaps || timer->outer_start_ns - last_reading.clock_ns > LONGEST_GAP_NS)
        return false;
    timer->outer_start_ns = last_reading.clock_ns;
    timer->stalled_start_ns = last_reading.stalled_ns;
    return true;
}

/* The order is clock, counter, clock, work, clock, counter, clock. The inner interval is free of
 * the counter's cost. The outer one holds every stall that the counter saw, so it is the only one
 * that they may be subtracted from. */
void stopwatch_start(stopwatch *timer, const host_clock *clock, bool check_threads)
{
    bool system_counter = uses_system_counter(clock);
    *timer = (stopwatch){
        .clock = clock,
        .excused = excuses_begin(clock),
        .checks_threads = check_threads && system_counter && stall_may_be_own_threads(),
    };
    if (timer->checks_threads)
        timer->other_threads_ns = stall_other_threads_ns();
    if (clock->stalled_ns || system_counter) {
        timer->outer_start_ns = host_clock_now(clock);
        timer->checked = (system_counter && share_last_reading(timer)) ||
                         read_stalls(clock, &timer->stalled_start_ns);
    }
    timer->start_ns = host_clock_now(clock);
}

static sample read_interval(stopwatch *timer)
{
    uint64_t end_ns = host_clock_now(timer->clock);
    int64_t inner = (int64_t)(end_ns - timer->start_ns);
    sample taken = {.elapsed_ns = (double)inner, .runs = 1, .quality = SAMPLE_UNCHECKED};
    /* This clock moves between any two readings, unless it has stuck. */
    if (inner == 0 && timer->clock->read_cost_ns > 0)
        return (sample){.runs = 1, .quality = SAMPLE_IMPOSSIBLE};
    uint64_t stalled_end_ns = 0;
    if (!timer->checked || !read_stalls(timer->clock, &stalled_end_ns))
        return taken;
    if (uses_system_counter(timer->clock)) {
        last_reading.clock_ns = end_ns;
        last_reading.stalled_ns = stalled_end_ns;
    }

    int64_t stalled = (int64_t)(stalled_end_ns - timer->stalled_start_ns);
    if (stalled == 0) {
        taken.quality = SAMPLE_CLEAN;
        return taken;
    }

    int64_t outer = (int64_t)(host_clock_now(timer->clock) - timer->outer_start_ns);
    /* A counter that steps back, or claims the whole interval, is no evidence. */
    if (stalled < 0 || stalled >= outer)
        return taken;
    if (timer->checks_threads && stall_other_threads_ns() - timer->other_threads_ns > stalled / 4)
        return taken;

    taken.quality = SAMPLE_STALLED;
    if (outer - stalled < inner)
        taken.stalled_ns = (double)(inner - (outer - stalled));
    return taken;
}

sample stopwatch_stop(stopwatch *timer)
{
    return excuses_end(timer->excused, read_interval(timer));
}
