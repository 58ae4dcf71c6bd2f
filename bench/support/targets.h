/* What the benchmarks share: set-up that must work, and counting missed targets. */
#ifndef KPICK_BENCH_TARGETS_H
#define KPICK_BENCH_TARGETS_H

#include <kpick/kpick.h>

/* Prints kpick's message and exits with 2 on any failure. */
void require(kpick_status status);

/* "ok" or "MISSED", which is remembered. */
const char *judge_target(bool met);

/* 1 if a target was missed, else 0. */
int targets_exit_status(void);

#endif
