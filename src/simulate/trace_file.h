/* Traces as CSV files, also as Windows and spreadsheets save them. */
#ifndef KPICK_SIMULATE_TRACE_FILE_H
#define KPICK_SIMULATE_TRACE_FILE_H

#include "simulate/trace.h"

enum { TRACE_MAX_LINES = 4000000 };

/* An error names the file and line. Free `out` whatever the status. */
kpick_status trace_load(const char *path, trace *out);

/* Replaces the file, with times rounded to nanoseconds. Leaves no part of a trace on failure. */
kpick_status trace_save(const char *path, const trace *recorded);

#endif
