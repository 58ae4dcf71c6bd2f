/* Impls' prepare and release hooks. Hold no lock; the op's device must have been entered, unless a
 * function says otherwise. */
#ifndef KPICK_DISPATCH_PREPARE_H
#define KPICK_DISPATCH_PREPARE_H

#include "dispatch/record.h"
#include "measure/device_run.h"

typedef struct {
    void *state;
    double prepare_ns;
} prepared;

/* Runs the hook, which the impl must have. */
run_result prepare_state(const candidate *who, prepared *out);

/* Returns how long that took. */
double release_state(const candidate *who, void *state);

/* Makes this the state that calls use, or releases it if another thread was first. */
void prepare_install(candidate *who, prepared made);

/* Sees that the candidate has a state. */
kpick_status prepare_candidate(candidate *who);

/* The same, entering the device itself. */
void prepare_on_own_device(candidate *who);

/* For an op that is ending. It enters the device itself, if that is still possible. */
void release_candidate(const candidate *who);

#endif
