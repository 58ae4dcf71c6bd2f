/* What `kpick compare` was asked, and what its child process found. */
#ifndef KPICK_CLI_COMPARE_JOB_H
#define KPICK_CLI_COMPARE_JOB_H

#include <kpick/measure.h>

#include "cli/base/shape_line.h"
#include "cli/workshop/workshop.h"
#include "measure/validity.h"

typedef struct {
    char kind[32];
    char text[MAX_WARNING_TEXT];
} compare_warning;

typedef struct {
    workshop_request request;
    const char *op;
    const char *given[2]; /* the impls, of which either may be "best" */
    shape_line shape;
    kpick_claim claim;
    uint64_t timeout_ns;
    bool flush;
    bool json;

    exit_status trouble; /* if the job fails */
    char device[KPICK_MAX_NAME + 1];
    char impls[2][KPICK_MAX_NAME + 1];
    kpick_comparison result;
    compare_warning warnings[MAX_WARNINGS];
    size_t warning_count;
} compare_job;

/* For run_isolated, with a compare_job. */
kpick_status compare_job_run(void *data);

void compare_job_print(const compare_job *job);

#endif
