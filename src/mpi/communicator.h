/* Private communicators, whose errors are returned. */
#ifndef KPICK_MPI_COMMUNICATOR_H
#define KPICK_MPI_COMMUNICATOR_H

#include <kpick/mpi.h>

/* Between MPI_Init and MPI_Finalize. At any other time most calls into MPI abort. */
bool mpi_is_running(void);

/* KPICK_OK for MPI_SUCCESS, and otherwise this thread's latest failure. */
kpick_status mpi_status(int code, const char *doing);

kpick_status communicator_duplicate(MPI_Comm given, MPI_Comm *out);

/* Accepts MPI_COMM_NULL, which it leaves behind, and works after MPI_Finalize. */
void communicator_free(MPI_Comm *comm);

#endif
