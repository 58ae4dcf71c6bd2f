/* What scenarios share. They run in a scratch folder, and a failed assertion ends the job. */
#ifndef KPICK_TESTS_MPI_RANKS_H
#define KPICK_TESTS_MPI_RANKS_H

#include <kpick/mpi.h>

#include "mpi/scenarios.h"
#include "support/rig.h"

extern int this_rank;

/* A file that is this rank's alone. */
extern char own_cache_path[32];

/* Both are collective. */
long sum_over_ranks(long value);
bool is_same_on_all_ranks(long value);

#endif
