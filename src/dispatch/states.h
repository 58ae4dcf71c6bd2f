/* What impls' prepare hooks make. A run holds its candidate's state, so that a spare one can be
 * released as soon as nothing uses it. One that is pinned stays until its record ends, since plans
 * or a device may be using it unannounced. Hold no lock; the op's device must have been entered. */
#ifndef KPICK_DISPATCH_STATES_H
#define KPICK_DISPATCH_STATES_H

#include "dispatch/record.h"
#include "measure/device_run.h"

/* False if it has none. Neither locks nor allocates. */
bool state_hold(candidate *who);

/* The same, running the hook if need be. It holds a state unless the result is `in_prepare`. */
run_result state_prepare_and_hold(candidate *who);

/* What its hook took. */
double state_prepare_ns(const candidate *who);

/* Ends a hold. Neither locks nor allocates. */
void state_let_go(candidate *who);

/* Releases those of the record's states that are spare, and neither held nor pinned. */
void states_release_spare(shape_record *record);

/* Told before each of this thread's releases on the record, so that a crash can be blamed. */
typedef struct {
    const shape_record *record;
    void (*tell)(const char *name, void *user);
    void *user;
} release_witness;

/* Gives the one before, to be put back. */
release_witness states_set_witness(release_witness next);

/* For a held state whose run on a device may not be over. Gives false if that would keep more than
 * `most_kept` records (0: the op's limit). */
bool state_pin(candidate *who, size_t most_kept);

/* Whether a run must be known to be over before its hold ends. */
static inline bool state_may_go(const candidate *who)
{
    return who->impl->desc.release && !(who->is_pinned && who->record->is_kept);
}

#endif
