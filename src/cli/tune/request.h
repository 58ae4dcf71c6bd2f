/* What `kpick tune` was asked to do. */
#ifndef KPICK_CLI_TUNE_REQUEST_H
#define KPICK_CLI_TUNE_REQUEST_H

#include <jansson.h>

#include <kpick/kpick.h>

#include "cli/workshop/workshop.h"

typedef struct {
    workshop_request shop;
    json_t *ops;          /* an object whose keys are the names given; empty: every op */
    json_t *shapes;       /* a shape list; empty: the ops' usual cases */
    const char *evidence; /* NULL: none is written */
    uint64_t start_ns;    /* on monotonic_ns() */
    uint64_t budget_ns;   /* 0: none */
    uint64_t timeout_ns;
    uint64_t rank, ranks; /* under an MPI launcher; else 0 of 1 */
    bool flush_caches;
    bool no_isolate;
    bool dry_run;
    bool json;
} tune_request;

/* For an impl's first run, which may compile, and for the steps outside any impl. */
static inline uint64_t long_timeout_ns(const tune_request *request)
{
    return 12 * request->timeout_ns;
}

#endif
