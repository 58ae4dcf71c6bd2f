/* Which cases to tune: the request's ops and shapes, matched with those that a suite offers. */
#ifndef KPICK_CLI_TUNE_CASES_H
#define KPICK_CLI_TUNE_CASES_H

#include <kpick/suite.h>

#include "cli/tune/request.h"

/* Adds an entry for each to `cases`. */
kpick_status cases_choose(const tune_request *request, const kpick_suite *offered, json_t *cases);

#endif
