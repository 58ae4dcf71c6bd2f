/* Which ranks can use each other's decisions. */
#ifndef KPICK_MPI_LIKENESS_H
#define KPICK_MPI_LIKENESS_H

#include <kpick/suite.h>

/* A colour for MPI_Comm_split, from the suite's cases, impls and devices. Unlike ranks that collide
 * lose only time, since a decision is used only where its whole cache key matches. */
kpick_status likeness_of(const kpick_suite *suite, int *colour);

#endif
