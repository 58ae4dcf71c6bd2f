/* What a benchmark found: its figures, their targets, and the peers that were absent. Programs
 * print their own tables; this keeps the same for JSON and the exit status. */
#ifndef KPICK_BENCH_TARGETS_H
#define KPICK_BENCH_TARGETS_H

#include <kpick/kpick.h>

#include "support/spread.h"

/* Print the cause and exit with 2 on any failure. The memory is zeroed, and yours to free. */
void require(kpick_status status);
void require_that(bool holds, const char *subject, const char *trouble);
void *require_memory(size_t bytes);

typedef struct {
    enum { NO_TARGET, AT_MOST, AT_LEAST } kind;
    double bound; /* on the median */
} target;

target no_target(void);
target at_most(double bound);
target at_least(double bound);

/* Keeps a figure under the formatted name. Returns "ok", "MISSED", or "" if it has no target. */
__attribute__((format(printf, 4, 5))) const char *figure(spread value, const char *unit,
                                                         target wanted, const char *name, ...);

/* Keeps a target that is no single number. Returns "ok" or "MISSED". */
__attribute__((format(printf, 2, 3))) const char *judge_target(bool met, const char *name, ...);

/* Keeps and prints a fact that the figures depend on, such as a peer's version. */
void fact(const char *name, const char *value);

/* Keeps, counts and prints what could not be measured. */
void skipped(const char *what, const char *why);
#define PEER_NOT_INSTALLED "not installed; `make deps-bench bench` installs it"

/* Prints the counts, and appends one line of JSON to $KPICK_BENCH_JSON if that is set. Returns the
 * exit status: 1 if a target was missed, else 0. */
int finish_benchmark(const char *name);

#endif
