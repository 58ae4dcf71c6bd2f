/* The device, the context and the ops that one worker tunes: the bundled ones, or a plugin's. */
#ifndef KPICK_CLI_TUNE_WORKSHOP_H
#define KPICK_CLI_TUNE_WORKSHOP_H

#include <kpick/suite.h>

#include "cli/base/command.h"
#include "cli/tune/request.h"
#include "cli/tune/worker_state.h"

typedef kpick_status suite_filler(kpick_context *context, kpick_device *device, kpick_suite *suite);

typedef struct {
    kpick_device *device;
    kpick_context *context;
    kpick_suite *offered; /* the ops, with their usual cases */
} workshop;

/* *out starts zeroed, and needs closing even after a failure, whose cause is kpick_last_error. */
exit_status workshop_open(const tune_request *request, suite_filler *bundled, worker_state *state,
                          workshop *out);
void workshop_close(workshop *shop);

#endif
