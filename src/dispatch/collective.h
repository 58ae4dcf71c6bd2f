/* Races of a collective op. Each rank runs its own copy of one race: from the same entrants, seed
 * and samples, it hands out the same trials and ends the same way. Hold no lock. */
#ifndef KPICK_DISPATCH_COLLECTIVE_H
#define KPICK_DISPATCH_COLLECTIVE_H

#include "dispatch/serve.h"

/* For a call that has no locked-in route, or whose trigger is due. */
kpick_status collective_call(call *work, shape_record *record);

kpick_status collective_tune(call *work, shape_record *record);

#endif
