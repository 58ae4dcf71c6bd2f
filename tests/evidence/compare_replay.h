/* Comparisons of two impls of known cost on replayed contention, for a test and a benchmark. */
#ifndef KPICK_TESTS_COMPARE_REPLAY_H
#define KPICK_TESTS_COMPARE_REPLAY_H

#include <kpick/measure.h>

#include "simulate/trace.h"

typedef struct {
    const char *name;
    double truth; /* A's cost over B's */
    double at_least, within;
    kpick_answer right;
} compare_case;

/* The first is an impl against itself, claimed to be 2% faster. */
enum { COMPARE_CASES = 5, COMPARE_COSTS = 4 };
extern const compare_case compare_cases[COMPARE_CASES];
extern const double compare_costs_ns[COMPARE_COSTS];

/* Starts zeroed. */
typedef struct {
    double count, covered, right, wrong;
    double elapsed_ns, longest_ns;
} compare_totals;

void compare_totals_add(compare_totals *totals, const compare_case *which,
                        const kpick_comparison *result);

/* One comparison, from a random start. */
kpick_status compare_on_trace(const trace *recorded, bool evidence, double b_ns,
                              const compare_case *which, uint64_t *random, kpick_comparison *out);

#endif
