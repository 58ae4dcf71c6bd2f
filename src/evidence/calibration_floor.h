/* The floor: the shortest run that can be ranked. */
#ifndef KPICK_EVIDENCE_CALIBRATION_FLOOR_H
#define KPICK_EVIDENCE_CALIBRATION_FLOOR_H

#include "dispatch/record.h"

typedef struct {
    double resolution_ns;
    double jitter_ns;
    double read_ns; /* of the host's clock, where that times the runs */
    double launch_ns;
    bool on_device;
} clock_limits;

/* From the device's calibration, else from quick estimates. Reads no clock of the application's. */
clock_limits clock_limits_of(const kpick_op *op, timing method);

/* For runs that are timed this many at a time. */
double clock_floor_ns(clock_limits limits, double runs);

/* What a call through a pointer takes, from a few thousand empty ones. */
double empty_call_ns(const host_clock *clock);

/* Needs the op's lock. Gives whether the winner and a rival were both below *floor_ns. */
bool decision_is_below_floor(const shape_record *record, double *floor_ns);

#endif
