#include "mpi/communicator.h"

#include <stdio.h>

bool mpi_is_running(void)
{
    int has_started = 0, has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended;
}

kpick_status mpi_status(int code, const char *doing)
{
    if (code == MPI_SUCCESS)
        return KPICK_OK;
    char cause[MPI_MAX_ERROR_STRING] = "", message[MPI_MAX_ERROR_STRING + 128];
    int length;
    MPI_Error_string(code, cause, &length);
    snprintf(message, sizeof message, "MPI failed while %s: %s", doing, cause);
    return kpick_set_error(KPICK_ERROR_DISAGREEMENT, message);
}

kpick_status communicator_duplicate(MPI_Comm given, MPI_Comm *out)
{
    *out = MPI_COMM_NULL;
    if (!mpi_is_running())
        return kpick_set_error(KPICK_ERROR_INVALID,
                               "MPI is not running: call this between MPI_Init and MPI_Finalize");
    if (given == MPI_COMM_NULL)
        return kpick_set_error(KPICK_ERROR_INVALID, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    int code = MPI_Comm_test_inter(given, &joins_two_groups);
    if (code == MPI_SUCCESS && joins_two_groups)
        return kpick_set_error(KPICK_ERROR_INVALID, "the communicator is an intercommunicator");
    MPI_Comm made;
    if (code == MPI_SUCCESS)
        code = MPI_Comm_dup(given, &made);
    if (code == MPI_SUCCESS) {
        MPI_Comm_set_errhandler(made, MPI_ERRORS_RETURN);
        *out = made;
    }
    return mpi_status(code, "duplicating the communicator");
}

void communicator_free(MPI_Comm *comm)
{
    if (*comm != MPI_COMM_NULL && mpi_is_running())
        MPI_Comm_free(comm);
    *comm = MPI_COMM_NULL;
}
