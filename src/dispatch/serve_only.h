/* Plans that only serve. Calls through them never run a trial, lock, allocate or log. */
#ifndef KPICK_DISPATCH_SERVE_ONLY_H
#define KPICK_DISPATCH_SERVE_ONLY_H

#include "dispatch/record.h"

/* NULL for lack of memory. Free it with free(). */
kpick_plan *serve_only_create(shape_record *record);

/* Points the record's serve-only plan, if it has one, at `server` (NULL: at an error). */
void serve_only_set(shape_record *record, candidate *server);

/* The same with no lock, and only if `failed` is still serving. */
void serve_only_replace(shape_record *record, candidate *failed, candidate *heir);

kpick_status serve_only_call(shape_record *record, void *args, void *stream);

#endif
