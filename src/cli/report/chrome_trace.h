/* Races in the Trace Event format, which Perfetto and chrome://tracing open. Each race is a
 * process, each impl a thread, each sample a slice, and its stall a slice inside it. */
#ifndef KPICK_CLI_REPORT_CHROME_TRACE_H
#define KPICK_CLI_REPORT_CHROME_TRACE_H

#include <stdio.h>

#include "cli/report/selection.h"

enum { TRACE_MAX_RACES = 100 };

/* Those of the decisions that have samples. */
size_t count_races(const selection *from);

kpick_status chrome_trace_write(FILE *stream, const selection *from);

#endif
