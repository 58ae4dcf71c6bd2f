/* Why one impl won, for people and for programs. */
#ifndef KPICK_CLI_EXPLAIN_ACCOUNT_H
#define KPICK_CLI_EXPLAIN_ACCOUNT_H

#include <jansson.h>

#include "cli/evidence/file.h"

void account_print(const evidence_decision *decision);

/* NULL for lack of memory. */
json_t *account_json(const evidence_decision *decision);

#endif
