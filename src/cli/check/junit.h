/* A shard's results as JUnit XML. */
#ifndef KPICK_CLI_CHECK_JUNIT_H
#define KPICK_CLI_CHECK_JUNIT_H

#include "cli/check_log/summary.h"

kpick_status junit_write(const char *path, const check_log *log, const check_summary *summary);

#endif
