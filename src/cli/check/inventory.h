/* Lists the cases of each arch, less the other ops, and marks those that are excluded. */
#ifndef KPICK_CLI_CHECK_INVENTORY_H
#define KPICK_CLI_CHECK_INVENTORY_H

#include "cli/check/request.h"

/* Adds the log's case records, but for their cost and owner, and each arch's device by name. A
 * failure's cause is kpick_last_error. */
exit_status inventory_take(const check_request *request, json_t *cases, json_t *devices);

#endif
