/* Decisions merge up a binomial tree and then flow back down. Gathering every rank's export would
 * instead give each rank one copy of a warm cache for every other. */
#include "mpi/share.h"

#include <stdlib.h>

#include "mpi/communicator.h"

typedef struct {
    kpick_context *context;
    MPI_Comm group;
    first_failure *failure;
} sharing;

static bool send_to(const sharing *with, int peer, const void *data, int count, MPI_Datatype type)
{
    int code = MPI_Send(data, count, type, peer, 0, with->group);
    return note_step(with->failure, mpi_status(code, "sending decisions"));
}

static bool receive_from(const sharing *with, int peer, void *data, int count, MPI_Datatype type)
{
    int code = MPI_Recv(data, count, type, peer, 0, with->group, MPI_STATUS_IGNORE);
    return note_step(with->failure, mpi_status(code, "receiving decisions"));
}

/* The text follows only once the peer has made room for it. */
static void give_decisions(const sharing *with, int peer)
{
    char *text = NULL;
    size_t size = 0;
    kpick_status status = kpick_cache_export(with->context, &text, &size);
    if (status == KPICK_OK && size > INT_MAX)
        status = kpick_set_error(KPICK_ERROR_LIMIT, "the decisions are too many for one message");
    int offered = note_step(with->failure, status) ? (int)size : 0, accepted = 0;
    if (send_to(with, peer, &offered, 1, MPI_INT) &&
        receive_from(with, peer, &accepted, 1, MPI_INT) && accepted)
        send_to(with, peer, text, offered, MPI_CHAR);
    free(text);
}

static void take_decisions(const sharing *with, int peer)
{
    int offered = 0;
    if (!receive_from(with, peer, &offered, 1, MPI_INT))
        return;
    char *text = offered > 0 ? malloc((size_t)offered) : NULL;
    if (offered > 0 && !text)
        note_step(with->failure,
                  kpick_set_error(KPICK_ERROR_NO_MEMORY, "no memory for another rank's decisions"));
    int accepted = text != NULL;
    if (send_to(with, peer, &accepted, 1, MPI_INT) && accepted &&
        receive_from(with, peer, text, offered, MPI_CHAR))
        note_step(with->failure, kpick_cache_import(with->context, text, (size_t)offered));
    free(text);
}

void share_decisions(kpick_context *context, MPI_Comm group, int rank, int size,
                     first_failure *failure)
{
    const sharing with = {context, group, failure};
    int64_t distance = 1;
    for (; distance < size && !(rank & distance); distance *= 2)
        if (rank + distance < size)
            take_decisions(&with, (int)(rank + distance));
    if (rank > 0) {
        give_decisions(&with, (int)(rank - distance));
        take_decisions(&with, (int)(rank - distance));
    }
    while ((distance /= 2) > 0)
        if (rank + distance < size)
            give_decisions(&with, (int)(rank + distance));
}
