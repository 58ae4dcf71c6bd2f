/* What the parts of kpick_compare share. */
#ifndef KPICK_EVIDENCE_COMPARISON_H
#define KPICK_EVIDENCE_COMPARISON_H

#include <kpick/measure.h>

#include "dispatch/trial.h"
#include "measure/monitor.h"

/* Gives the claim its warnings, which may take away a pass. */
void comparison_warn(const call *work, const char *const names[2], const kpick_claim *claim,
                     monitor *conditions, kpick_comparison *result);

/* Makes *out inconclusive, with the latest error as its summary, and gives the status. */
kpick_status comparison_refuse(kpick_status status, kpick_comparison *out);

#endif
