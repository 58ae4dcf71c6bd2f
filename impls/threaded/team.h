/* Runs the parts of a job on several threads. openmp.c does it; absent.c stands in without OpenMP.
 */
#ifndef KPICK_IMPLS_TEAM_H
#define KPICK_IMPLS_TEAM_H

#include <kpick/kpick.h>

/* Call it before team_run, any number of times. Gives the runtime's default number of threads. */
kpick_status team_prepare(size_t *default_threads);

typedef void team_part(size_t part, const void *job);

/* Runs each part once, on at most `threads` threads with the caller among them, and waits. */
void team_run(size_t threads, size_t parts, team_part *run_part, const void *job);

#endif
