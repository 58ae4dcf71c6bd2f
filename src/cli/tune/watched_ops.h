/* Puts a suite's ops in a second suite, whose hooks for arguments say when they run. A crash in one
 * is then blamed on its case, and not on the impl that ran last. */
#ifndef KPICK_CLI_TUNE_WATCHED_OPS_H
#define KPICK_CLI_TUNE_WATCHED_OPS_H

#include <kpick/suite.h>

#include "cli/tune/request.h"
#include "cli/workshop/worker_state.h"

/* Also gives each op the request's deadlines. `offered` must outlive `watched`. */
kpick_status watched_ops_add(const tune_request *request, const kpick_suite *offered,
                             worker_state *state, kpick_suite *watched);

#endif
