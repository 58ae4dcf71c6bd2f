/* Pools the decisions of a group of ranks. */
#ifndef KPICK_MPI_SHARE_H
#define KPICK_MPI_SHARE_H

#include <kpick/mpi.h>

#include "mpi/failure.h"

/* Collective. A rank that lacks memory passes on fewer decisions, and leaves none waiting. */
void share_decisions(kpick_context *context, MPI_Comm group, int rank, int size,
                     first_failure *failure);

#endif
