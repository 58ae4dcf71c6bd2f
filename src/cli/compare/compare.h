/* What `kpick compare` was asked, and what its worker found. */
#ifndef KPICK_CLI_COMPARE_COMPARE_H
#define KPICK_CLI_COMPARE_COMPARE_H

#include <kpick/measure.h>

#include "cli/base/workshop.h"

typedef struct {
    workshop_request request;
    const char *op;
    shape_line shape;
    kpick_claim claim;
    bool flush;
    char impls[2][KPICK_MAX_NAME + 1]; /* the worker puts the winner's name in place of "best" */
    char device[KPICK_MAX_NAME + 1];
    kpick_comparison result;
} compare_job;

/* Sends its warnings. */
void compare_in_worker(void *job);

#endif
