/* What a tuning says beyond its winners: warnings, each op's share, and the evidence file. */
#ifndef KPICK_CLI_TUNE_INSIGHTS_H
#define KPICK_CLI_TUNE_INSIGHTS_H

#include "cli/tune/outcome.h"
#include "cli/tune/request.h"

/* You own it; NULL for lack of memory. */
json_t *insights_shares(json_t *cases);

void insights_print(json_t *cases);

/* Writes request->evidence, and takes each entry's "evidence" out of it. */
kpick_status insights_save(const tune_request *request, const tune_outcome *outcome);

#endif
