/* A decision in words. */
#ifndef KPICK_CLI_EXPLAIN_EXPLAIN_H
#define KPICK_CLI_EXPLAIN_EXPLAIN_H

#include "cli/base/selection.h"

void print_account(const evidence_decision *decision);
void print_searches(const evidence_decision *decision);

#endif
