/* The agreement hook, over MPI. */
#include <stdlib.h>

#include "mpi/communicator.h"

typedef struct {
    MPI_Comm comm; /* MPI_COMM_NULL if some rank could not join */
} channel;

static int agree(uint64_t *values, size_t count, void *user)
{
    const channel *ranks = user;
    if (ranks->comm == MPI_COMM_NULL || !mpi_is_running() || count > INT_MAX)
        return MPI_ERR_OTHER;
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_MAX, ranks->comm);
}

static void close_channel(void *user)
{
    channel *ranks = user;
    communicator_free(&ranks->comm);
    free(ranks);
}

/* This rank's failure if it has one, else any other's. */
static kpick_status fail_together(MPI_Comm comm, kpick_status own)
{
    int any_failed = own != KPICK_OK;
    int code = MPI_Allreduce(MPI_IN_PLACE, &any_failed, 1, MPI_INT, MPI_MAX, comm);
    if (own != KPICK_OK)
        return own;
    if (code == MPI_SUCCESS && any_failed)
        return kpick_set_error(KPICK_ERROR_DISAGREEMENT,
                               "another rank could not make its op collective");
    return mpi_status(code, "making an op collective");
}

/* On success the op owns *out, which is not yet connected. */
static kpick_status attach_channel(kpick_op *op, MPI_Comm comm, channel **out)
{
    int size;
    kpick_status status = mpi_status(MPI_Comm_size(comm, &size), "counting the ranks");
    if (status != KPICK_OK)
        return status;
    channel *ranks = malloc(sizeof *ranks);
    if (!ranks)
        return kpick_set_error(KPICK_ERROR_NO_MEMORY, "no memory for making an op collective");
    ranks->comm = MPI_COMM_NULL;
    kpick_agreement agreement = {sizeof agreement, (uint64_t)size, agree, ranks, close_channel};
    status = kpick_op_set_collective(op, &agreement);
    if (status == KPICK_OK)
        *out = ranks;
    else
        free(ranks);
    return status;
}

kpick_status kpick_mpi_collective(kpick_op *op, MPI_Comm comm)
{
    MPI_Comm own;
    kpick_status status = communicator_duplicate(comm, &own);
    if (status != KPICK_OK)
        return status;
    channel *ranks = NULL;
    status = fail_together(own, attach_channel(op, own, &ranks));
    if (status == KPICK_OK && ranks)
        ranks->comm = own;
    else
        communicator_free(&own);
    return status;
}
