/* One run: kpick, and then the one-timed-call model, choose between a fast and a slow impl. */
#ifndef KPICK_CLI_STRESS_TEST_RUN_H
#define KPICK_CLI_STRESS_TEST_RUN_H

#include "cli/stress_test/rig.h"

typedef enum { POLICY_KPICK, POLICY_MODEL, POLICY_COUNT } policy_index;

typedef struct {
    float ratio; /* the slow impl's time over the fast one's, as the policy saw them; 0: unknown */
    uint16_t trials;
    bool wrong;
} policy_result;

typedef struct {
    policy_result policies[POLICY_COUNT];
    uint16_t checked_trials; /* kpick's, that had stall evidence */
    uint16_t stalled_trials;
    kpick_verdict verdict;
} stress_result;

typedef struct {
    const stress_rig *rig;
    void *state;
    _Atomic uint64_t *heartbeat; /* rises with each call */
} open_rig;

stress_draw draw_run(const stress_settings *settings, uint64_t number);

/* You own *decision, which is kpick's, if it was set. */
kpick_status do_run(const open_rig *opened, const stress_draw *draw, stress_result *result,
                    kpick_decision **decision);

#endif
