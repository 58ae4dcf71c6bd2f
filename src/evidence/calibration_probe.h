/* Measures what a calibration holds, on the calling thread. */
#ifndef KPICK_EVIDENCE_CALIBRATION_PROBE_H
#define KPICK_EVIDENCE_CALIBRATION_PROBE_H

#include <kpick/measure.h>

#include "measure/stopwatch.h"

/* options->device is NULL for the CPU, and otherwise has been entered. */
kpick_status calibration_measure(host_clock *clock, const kpick_calibrate_options *options,
                                 kpick_calibration *out);

#endif
