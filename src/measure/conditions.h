/* What the machine was doing while something was timed. */
#ifndef KPICK_MEASURE_CONDITIONS_H
#define KPICK_MEASURE_CONDITIONS_H

#include <kpick/evidence.h>

enum {
    GPU_THROTTLE_KNOWN = 1,
    GPU_THROTTLE_POWER = 2,
    GPU_THROTTLE_HEAT = 4,
    GPU_THROTTLE_HARDWARE = 8,
};

/* Each double may be KPICK_UNKNOWN. */
typedef struct {
    double clock_mhz, max_clock_mhz, temperature_c, power_w;
    unsigned throttle; /* GPU_THROTTLE_... */
} gpu_state;

#define GPU_STATE_UNKNOWN                                                                          \
    ((gpu_state){KPICK_UNKNOWN, KPICK_UNKNOWN, KPICK_UNKNOWN, KPICK_UNKNOWN, 0})

enum { MAX_GOVERNOR = 16 };

/* The numbers are those of kpick_validity. */
typedef struct race_conditions {
    double reference_drift, throttled_ns, load, cpus;
    gpu_state gpu;
    char governor[MAX_GOVERNOR]; /* "": unknown */
} race_conditions;

#endif
