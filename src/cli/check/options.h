/* The options of `kpick check`, which fill a check_request. */
#ifndef KPICK_CLI_CHECK_OPTIONS_H
#define KPICK_CLI_CHECK_OPTIONS_H

#include "cli/check/request.h"

extern const option_spec check_options[];

/* --costs takes every word up to the next option, as a shell's pattern gives them. This moves all
 * but the first from `arguments` to `paths`. False for lack of memory. */
bool take_further_cost_logs(char **arguments, json_t *paths);

#endif
