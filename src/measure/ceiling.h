/* Rates that no real work on a device reaches, however narrow its types or warm its caches. */
#ifndef KPICK_MEASURE_CEILING_H
#define KPICK_MEASURE_CEILING_H

#include <kpick/kpick.h>

typedef struct {
    double flops_per_s, bytes_per_s;
} work_ceiling;

/* For a call that moves this many bytes, on a device or with NULL the CPU. Times nothing. */
work_ceiling ceiling_for(const kpick_device_info *device, double bytes);

#endif
