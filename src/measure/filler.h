/* On a stream that has run dry, the start event fires while the host is still launching, and the
 * sample holds the host's time. Filler work, queued first, keeps the device behind the host. */
#ifndef KPICK_MEASURE_FILLER_H
#define KPICK_MEASURE_FILLER_H

#include "device/device.h"
#include "measure/stopwatch.h"

/* What one impl needs. Starts zeroed, and threads may share it. */
typedef struct {
    _Atomic float run_ns;
    atomic_uint filled; /* runs, since one found the stream dry */
} filler_need;

/* For each run. */
double filler_run_ns(const filler_need *need);

/* Whether the stream was dry so lately that it should be taken to be dry now. */
bool filler_is_wanted(const filler_need *need);

typedef struct {
    bool is_queued;
    bool is_short;    /* the device worked it off as fast as it came */
    double launch_ns; /* the host's time for queueing one piece */
} filler;

/* Gets the device `wanted_ns` behind the host, if it can. `delay_ns` more is queued in any case. */
filler filler_queue(kpick_device *device, const device_pass *pass, const host_clock *clock,
                    double wanted_ns, double delay_ns);

/* Takes the host's time for each run, and whether the device got to the start event first. Returns
 * whether more filler would have helped, and the next run will have it. */
bool filler_learn(filler_need *need, filler had, bool was_late, double host_ns);

#endif
