/* Runs a fixed loop, and notes how fast it gets done. */
#ifndef KPICK_CLI_RECORD_RECORDER_H
#define KPICK_CLI_RECORD_RECORDER_H

#include "simulate/trace_file.h"

/* Ends early on an interruption, or with as many rows as a file may hold. */
void record_trace(uint64_t duration_ns, trace *out);

#endif
