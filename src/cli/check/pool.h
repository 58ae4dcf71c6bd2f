/* Hands a shard's cases to workers, costliest first, and logs a result for each. */
#ifndef KPICK_CLI_CHECK_POOL_H
#define KPICK_CLI_CHECK_POOL_H

#include "cli/check/request.h"
#include "cli/check_log/log.h"

/* A case's failure is a result, and no error. KPICK_ERROR_CANCELLED after an interruption. */
kpick_status pool_run(const check_request *request, check_log *log);

#endif
