#include "measure/host_clock.h"

#include <time.h>

#include "support/monotonic.h"

uint64_t host_clock_now(const host_clock *clock)
{
    return clock->now_ns ? clock->now_ns(clock->user) : monotonic_ns();
}

double host_clock_read_cost(host_clock *clock)
{
    int64_t cost = atomic_load_explicit(&clock->read_cost_ns, memory_order_relaxed);
    if (cost >= 0)
        return (double)cost;

    uint64_t before = host_clock_now(clock);
    for (int i = 0; i < 6; i++) {
        uint64_t after = host_clock_now(clock);
        int64_t step = (int64_t)(after - before);
        if (step >= 0 && (cost < 0 || step < cost))
            cost = step;
        before = after;
    }
    cost = cost < 0 ? 0 : cost;
    atomic_store_explicit(&clock->read_cost_ns, cost, memory_order_relaxed);
    return (double)cost;
}

double host_clock_tick(const host_clock *clock)
{
    struct timespec tick = {0};
    if (!clock->now_ns)
        clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec * 1e9 + (double)tick.tv_nsec;
}
