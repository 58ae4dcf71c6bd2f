/* The outcome, as a table or as JSON. */
#ifndef KPICK_CLI_TUNE_REPORT_H
#define KPICK_CLI_TUNE_REPORT_H

#include "cli/tune/outcome.h"
#include "cli/tune/request.h"

/* False if a case failed or an impl misbehaved. */
bool report_outcome(const tune_request *request, const tune_outcome *outcome);

#endif
