/* The first failure of steps that must all run, because other ranks wait on them. */
#ifndef KPICK_MPI_FAILURE_H
#define KPICK_MPI_FAILURE_H

#include <stdio.h>

#include <kpick/kpick.h>

typedef struct {
    kpick_status status;
    char message[1024];
} first_failure;

/* Whether the step succeeded. */
static inline bool note_step(first_failure *first, kpick_status status)
{
    if (status != KPICK_OK && first->status == KPICK_OK) {
        first->status = status;
        snprintf(first->message, sizeof first->message, "%s", kpick_last_error());
    }
    return status == KPICK_OK;
}

#endif
