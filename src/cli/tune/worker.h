/* Tunes the cases that earlier workers have left, without the impls that they blamed. */
#ifndef KPICK_CLI_TUNE_WORKER_H
#define KPICK_CLI_TUNE_WORKER_H

#include <stdio.h>

#include "cli/tune/request.h"
#include "cli/workshop/worker_state.h"

typedef struct {
    const tune_request *request;
    json_t *cases; /* the outcome's; the first worker fills it */
    worker_state *state;
    FILE *journal; /* takes {key: entry} on a line, whenever an entry changes; may be NULL */
} worker_job;

/* How it ended is in the state. */
void worker_run(const worker_job *job);

#endif
