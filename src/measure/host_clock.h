/* The system's clock, or an application's. Thread safe. */
#ifndef KPICK_MEASURE_HOST_CLOCK_H
#define KPICK_MEASURE_HOST_CLOCK_H

#include <stdatomic.h>
#include <stdint.h>

/* NULL functions stand for the system's. */
typedef struct {
    uint64_t (*now_ns)(void *user);
    uint64_t (*stalled_ns)(void *user);
    void *user;
    _Atomic int64_t read_cost_ns; /* negative until measured */
} host_clock;

uint64_t host_clock_now(const host_clock *clock);

/* What one reading adds to an interval. Reads the clock a few times on first use. */
double host_clock_read_cost(host_clock *clock);

/* The step in which the clock is known to advance; 0 for an application's clock. */
double host_clock_tick(const host_clock *clock);

#endif
