/* Notes the conditions around a stretch of timing. It reads files and the system's clock, so it is
 * for startup mode and tools, and never for live calls. One thread uses a monitor. */
#ifndef KPICK_MEASURE_MONITOR_H
#define KPICK_MEASURE_MONITOR_H

#include "measure/conditions.h"
#include "race/sample.h"

enum { MONITOR_READINGS = 32 };

typedef struct {
    kpick_device *device;
    double throttled_before_ns;
    uint64_t next_reading_ns, gap_ns;
    bool was_disturbed; /* for long, or perhaps so */
    uint32_t count;
    double reference_ns[MONITOR_READINGS];
} monitor;

/* `device` is NULL for the CPU. */
void monitor_start(monitor *self, kpick_device *device);

void monitor_note_sample(monitor *self, sample taken);

/* Runs the reference workload, at most once in 2 ms. It takes a few microseconds, in
 * registers, so the next trial finds its caches as they were. */
void monitor_between_rounds(monitor *self);

/* Straight after the last trial, while a GPU is still at its working clock. */
race_conditions monitor_finish(monitor *self);

/* The spread of a workload's times: high over low, less 1, without the outer tenths. Sorts them. */
double reference_drift_of(double *times_ns, uint32_t count);

#endif
