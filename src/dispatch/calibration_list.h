/* The calibrations that are known, by device identity: the process's for the system's clock, and a
 * context's for a clock of its own. A list only grows, so nothing here locks. */
#ifndef KPICK_DISPATCH_CALIBRATION_LIST_H
#define KPICK_DISPATCH_CALIBRATION_LIST_H

#include <kpick/measure.h>

#include "dispatch/op.h"

bool context_has_own_clock(const kpick_context *context);

/* `device` is NULL for the CPU. */
const char *calibration_identity(const kpick_device *device);

/* The newest, which lives as long as the context; NULL if there is none. */
const kpick_calibration *calibration_find(const kpick_context *context, const kpick_device *device);
const kpick_calibration *calibration_named(const kpick_context *context, const char *identity);

/* False for lack of memory. */
bool calibration_add(kpick_context *context, const char *identity, const kpick_calibration *made);

/* For a context that is ending. */
void calibrations_free(kpick_context *context);

/* Takes in what is stored beside the context's cache, for devices that have no calibration yet. */
void calibrations_load(kpick_context *context);

/* The rest feed races, but not a collective op's, whose ranks must race by the same rules. */

/* The step that margins must allow for where runs are timed alone. */
double calibrated_resolution_ns(const kpick_op *op, timing method, double stated_ns);

/* The error of one interval, which batches are to make small; 0 without a calibration. */
double calibrated_blur_ns(const kpick_op *op);

#endif
