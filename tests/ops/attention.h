/* attention's test cases and oracle, for any arch. */
#ifndef KPICK_TESTS_OPS_ATTENTION_H
#define KPICK_TESTS_OPS_ATTENTION_H

#include "ops/checks.h"

typedef struct {
    int64_t shape[5];
    matrix q, k, v, o;
    kpick_attention_args args; /* on the host */
} attention_case;

/* Seeded inputs and a blank o, in different layouts; never LAYOUT_ROWS_GUARDED. */
attention_case attention_case_create(const int64_t shape[5], float scale, unsigned seed);

/* Fails the test unless o holds the result, and destroys the case. */
void attention_case_finish(const attention_case *made);

/* Runs the impl under test on each case that every impl must pass, and finishes it. */
void attention_check_cases(void (*call)(const attention_case *made, const void *user),
                           const void *user);

#endif
