/* Checking an impl against the reference in a live call. The caller gets the reference's result. */
#ifndef KPICK_DISPATCH_LIVE_CHECK_H
#define KPICK_DISPATCH_LIVE_CHECK_H

#include "dispatch/answer.h"

/* Does the call's work, checks the task's runner, and answers the task. Hold no lock. */
kpick_status live_check(call *work, const assignment *task);

/* Passes or rejects it; `mismatch` is "" for a pass. Hold no lock. */
void check_conclude(candidate *who, const int64_t *shape, const char *mismatch);

#endif
