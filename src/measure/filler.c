#include "measure/filler.h"

#include <math.h>

enum { FIRST_NS = 40000, LEAST_NS = 4000 };

/* A run gets filler for this much work on the host, and for the few calls of the driver that any
 * impl needs. More stays in the sample. An impl that synchronises waits no longer than that. */
enum { MOST_WORK_NS = 200000, DRIVER_CALLS = 3, MOST_DRIVER_CALL_NS = 500000 };

/* Then one run goes without, to see whether the application keeps the stream busy by itself. */
enum { RUNS_TO_FILL = 16 };

double filler_run_ns(const filler_need *need)
{
    double run_ns = (double)need->run_ns;
    return run_ns > 0 ? run_ns : FIRST_NS;
}

bool filler_is_wanted(const filler_need *need)
{
    return need->filled < RUNS_TO_FILL;
}

filler filler_queue(kpick_device *device, const device_pass *pass, const host_clock *clock,
                    double wanted_ns, double delay_ns)
{
    double whole_ns = wanted_ns + delay_ns;
    uint64_t before_ns = host_clock_now(clock);
    double piece_ns = device->table->fill(device, pass, whole_ns);
    double queued_ns = piece_ns, ahead_ns = piece_ns;
    /* The device works the first pieces off while the later ones are launched. */
    uint64_t start_ns = host_clock_now(clock);
    while (piece_ns > 0 && ahead_ns < 0.9 * whole_ns &&
           queued_ns < (ahead_ns > 0 ? 4 * whole_ns : delay_ns)) {
        piece_ns = device->table->fill(device, pass, whole_ns - ahead_ns + piece_ns / 4);
        queued_ns += piece_ns;
        ahead_ns = queued_ns - (double)(int64_t)(host_clock_now(clock) - start_ns);
    }
    return (filler){queued_ns > 0, queued_ns > 0 && ahead_ns < wanted_ns / 2,
                    (double)(start_ns - before_ns)};
}

bool filler_learn(filler_need *need, filler had, bool was_late, double host_ns)
{
    if (!had.is_queued) {
        if (was_late)
            need->filled = 0;
        return was_late;
    }
    need->filled += need->filled < RUNS_TO_FILL;
    /* In steps, since one launch may have compiled, or waited for room in the driver's queue. */
    double had_ns = filler_run_ns(need);
    double next_ns = was_late ? fmin(fmax(1.5 * host_ns, 2 * had_ns), 4 * had_ns)
                              : fmin(fmax(1.5 * host_ns, 0.8 * had_ns), 1.25 * had_ns);
    double most_ns = MOST_WORK_NS + DRIVER_CALLS * fmin(had.launch_ns, MOST_DRIVER_CALL_NS);
    need->run_ns = (float)fmin(fmax(next_ns, LEAST_NS), most_ns);
    return was_late && had_ns < 0.9 * most_ns;
}
