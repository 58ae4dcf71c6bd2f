/* Traces as CSV files. */
#ifndef KPICK_SIMULATE_TRACE_FILE_H
#define KPICK_SIMULATE_TRACE_FILE_H

#include "simulate/trace.h"

/* An error names the file and line. Free `out` whatever the status. */
kpick_status trace_load(const char *path, trace *out);

#endif
