#include "measure/monitor.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "measure/gpu_state.h"
#include "measure/host.h"
#include "support/monotonic.h"
#include "support/quantile.h"

/* Before the first run of the reference workload, and between the next few. */
static const uint64_t GAP_NS = 2000000;

/* Reading the host's files costs as much as a hundred trials, so races share a reading. A quota
 * that holds the thread back shows as a long stall, and such a race ends with a fresher one. */
static const uint64_t SHARED_FOR_NS = 1000000000, SHARED_IF_DISTURBED_FOR_NS = 10000000;

typedef struct {
    uint64_t at_ns;
    double throttled_ns, load;
    char governor[MAX_GOVERNOR];
} host_reading;

static const host_reading *read_host(uint64_t oldest_ns)
{
    static _Thread_local host_reading latest;
    if (latest.at_ns && monotonic_ns() - latest.at_ns < oldest_ns)
        return &latest;
    latest.throttled_ns = host_throttled_ns("");
    latest.load = host_load("");
    host_governor("", sched_getcpu(), latest.governor);
    latest.at_ns = monotonic_ns();
    return &latest;
}

/* Each step waits for the one before, so the time follows the core's clock. The better of two is
 * proof against an interrupt. */
static double time_reference(void)
{
    enum { STEPS = 1024, TRIES = 2 };
    double best_ns = HUGE_VAL;
    for (int try = 0; try < TRIES; try++) {
        uint64_t start_ns = monotonic_ns(), value = start_ns;
        for (int i = 0; i < STEPS; i++) {
            value = value * value + 1;
            __asm__ volatile("" : "+r"(value));
        }
        best_ns = fmin(best_ns, (double)(monotonic_ns() - start_ns));
    }
    return best_ns;
}

void monitor_start(monitor *self, kpick_device *device)
{
    *self = (monitor){.device = device,
                      .throttled_before_ns = read_host(SHARED_FOR_NS)->throttled_ns,
                      .gap_ns = GAP_NS};
    self->next_reading_ns = monotonic_ns() + GAP_NS;
}

void monitor_note_sample(monitor *self, sample taken)
{
    const double shortest_throttle_ns = 500000;
    self->was_disturbed |=
        taken.quality == SAMPLE_UNCHECKED || taken.stalled_ns * taken.runs > shortest_throttle_ns;
}

void monitor_between_rounds(monitor *self)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < self->next_reading_ns)
        return;
    /* The readings stay spread over the whole race, however long it is. */
    if (self->count == MONITOR_READINGS) {
        self->count /= 2;
        self->gap_ns *= 2;
        for (size_t i = 0; i < self->count; i++)
            self->reference_ns[i] = self->reference_ns[2 * i];
    }
    self->reference_ns[self->count++] = time_reference();
    self->next_reading_ns = now_ns + self->gap_ns;
}

double reference_drift_of(double *times_ns, uint32_t count)
{
    if (count < 2)
        return KPICK_UNKNOWN;
    sort_values(times_ns, count);
    uint32_t outer = (count + 6) / 10;
    double low_ns = times_ns[outer];
    return low_ns > 0 ? times_ns[count - 1 - outer] / low_ns - 1 : KPICK_UNKNOWN;
}

race_conditions monitor_finish(monitor *self)
{
    race_conditions seen = {.gpu = gpu_state_of(self->device), .cpus = host_cpus()};
    if (self->count > 0)
        self->next_reading_ns = 0;
    monitor_between_rounds(self);
    seen.reference_drift = reference_drift_of(self->reference_ns, self->count);

    const host_reading *host =
        read_host(self->was_disturbed ? SHARED_IF_DISTURBED_FOR_NS : SHARED_FOR_NS);
    double before_ns = self->throttled_before_ns;
    seen.throttled_ns = before_ns >= 0 && host->throttled_ns >= before_ns
                            ? host->throttled_ns - before_ns
                            : KPICK_UNKNOWN;
    seen.load = host->load;
    memcpy(seen.governor, host->governor, sizeof seen.governor);
    return seen;
}
