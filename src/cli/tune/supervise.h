/* Runs workers, one after another, until one finishes. */
#ifndef KPICK_CLI_TUNE_SUPERVISE_H
#define KPICK_CLI_TUNE_SUPERVISE_H

#include "cli/base/command.h"
#include "cli/tune/outcome.h"
#include "cli/tune/request.h"

/* Any status but EXIT_HOLDS comes with the outcome's `failure`. The cases' own faults do not count.
 */
exit_status supervise_tuning(const tune_request *request, tune_outcome *outcome);

#endif
