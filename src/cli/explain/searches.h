/* What a decision's searches came to, for people. */
#ifndef KPICK_CLI_EXPLAIN_SEARCHES_H
#define KPICK_CLI_EXPLAIN_SEARCHES_H

#include "cli/evidence/file.h"

void searches_print(const evidence_decision *decision);

#endif
