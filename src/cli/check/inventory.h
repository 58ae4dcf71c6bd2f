/* Lists the cases of each arch, less the other ops, and marks those that are excluded. */
#ifndef KPICK_CLI_CHECK_INVENTORY_H
#define KPICK_CLI_CHECK_INVENTORY_H

#include "cli/check/request.h"
#include "cli/check_log/log.h"

/* Adds the log's devices, its build, and its case records but for their cost and owner. A failure's
 * cause is kpick_last_error. */
exit_status inventory_take(const check_request *request, check_log *log);

#endif
