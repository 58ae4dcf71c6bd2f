/* Plans that only serve. Calls through them never run a trial, lock, allocate or log. */
#ifndef KPICK_DISPATCH_SERVE_ONLY_H
#define KPICK_DISPATCH_SERVE_ONLY_H

#include "dispatch/binding.h"

/* NULL for lack of memory. Free it with free(). */
kpick_plan *serve_only_create(binding *bound);

/* What the plan runs when it cannot point at its server. */
const kpick_target *serve_only_entry(const kpick_plan *plan);

kpick_status serve_only_call(binding *bound, void *args, void *stream);

#endif
