/* The floor: the shortest run that can be ranked. */
#ifndef KPICK_DISPATCH_CALIBRATION_FLOOR_H
#define KPICK_DISPATCH_CALIBRATION_FLOOR_H

#include <kpick/measure.h>

#include "dispatch/record.h"

typedef struct {
    double resolution_ns;
    double jitter_ns;
    double read_ns; /* of the host's clock, where that times the runs */
    double launch_ns;
    bool on_device;
    bool keeps_a_read; /* between resets each run is timed apart, and its time holds a reading */
} clock_limits;

/* Below this many readings' time, such a run is more clock than work. */
enum { READS_IN_RUN_APART = 2 };

/* What is known with no calibration. Reads no clock of the application's. */
clock_limits quick_clock_limits(const kpick_op *op, timing method);

clock_limits clock_limits_from(const kpick_calibration *known, bool on_device);

/* For runs that are timed this many at a time. */
double clock_floor_ns(clock_limits limits, double runs);

/* An empty impl. */
int run_nothing(void *args, const kpick_launch *launch);

/* What a call through a pointer takes, from a few thousand empty ones. */
double empty_call_ns(const host_clock *clock);

/* Needs the op's lock. Gives whether the winner and a rival were both below *floor_ns. */
bool decision_is_below_floor(const shape_record *record, double *floor_ns);

#endif
