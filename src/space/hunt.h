/* Drives the search of one space for one shape, within its budget. These are hooks; see points.h.
 */
#ifndef KPICK_SPACE_HUNT_H
#define KPICK_SPACE_HUNT_H

#include "dispatch/tuning.h"

bool hunt_is_due(const shape_record *record, const impl *listed);
kpick_status hunt_run(tuning *job, const impl *listed);

#endif
