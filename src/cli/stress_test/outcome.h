/* What a stress test of one arch came to. */
#ifndef KPICK_CLI_STRESS_TEST_OUTCOME_H
#define KPICK_CLI_STRESS_TEST_OUTCOME_H

#include "cli/stress_test/run.h"
#include "cli/stress_test/wrong_pick.h"

enum { MAX_SAVED_PICKS = 20, MAX_FAILURE = 1400, MAX_CLOCK_NAME = 32 };

typedef struct {
    uint64_t wrong;
    uint64_t trials;
    double ratio_low, ratio_median, ratio_high; /* the 5th, 50th and 95th percentiles */
} policy_totals;

typedef struct {
    const char *arch;
    char device[MAX_DEVICE_NAME];
    bool on_gpu;
    char clock[MAX_CLOCK_NAME]; /* as the decisions name it, or "" */
    spin_cost cost;             /* zeros unless calibrated */
    uint64_t runs;              /* that happened */
    uint64_t elapsed_ns;
    policy_totals policies[POLICY_COUNT];
    uint64_t verdicts[KPICK_PROVISIONAL + 1];
    uint64_t checked_trials;
    uint64_t stalled_trials;
    saved_pick saved[MAX_SAVED_PICKS];
    size_t saved_count;
    char failure[MAX_FAILURE]; /* why the test ended early, or "" */
} stress_outcome;

/* Fills in the totals. Reorders the results. */
void outcome_add_up(stress_outcome *outcome, stress_result *results, size_t count);

bool outcome_holds(const stress_outcome *outcome, const stress_settings *settings);

#endif
