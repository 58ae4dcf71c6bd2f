/* Whether some logs are, together, exactly one whole run. */
#ifndef KPICK_CLI_VERIFY_AUDIT_H
#define KPICK_CLI_VERIFY_AUDIT_H

#include "cli/base/command.h"
#include "cli/check_log/summary.h"

/* `paths` has one at least, and ends with NULL. A refusal's cause is kpick_last_error. The results
 * go to `summary`, and are not judged here. */
exit_status audit_logs(char *const *paths, check_summary *summary);

#endif
