#include "cli/stress_test/outcome.h"

#include <stdlib.h>

static int compare_ratios(const void *a, const void *b, void *policy)
{
    float first = ((const stress_result *)a)->policies[*(size_t *)policy].ratio;
    float second = ((const stress_result *)b)->policies[*(size_t *)policy].ratio;
    return (first > second) - (first < second);
}

static void add_up_policy(policy_totals *totals, size_t policy, stress_result *results,
                          size_t count)
{
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        totals->wrong += results[i].policies[policy].wrong;
        totals->trials += results[i].policies[policy].trials;
        unknown += results[i].policies[policy].ratio == 0;
    }
    if (unknown == count)
        return;
    qsort_r(results, count, sizeof *results, compare_ratios, &policy);
    size_t known = count - unknown;
    totals->ratio_low = (double)results[unknown + known / 20].policies[policy].ratio;
    totals->ratio_median = (double)results[unknown + known / 2].policies[policy].ratio;
    totals->ratio_high = (double)results[count - 1 - known / 20].policies[policy].ratio;
}

void outcome_add_up(stress_outcome *outcome, stress_result *results, size_t count)
{
    outcome->runs = count;
    for (size_t i = 0; i < count; i++) {
        outcome->verdicts[results[i].verdict]++;
        outcome->checked_trials += results[i].checked_trials;
        outcome->stalled_trials += results[i].stalled_trials;
    }
    for (size_t policy = 0; policy < POLICY_COUNT; policy++)
        add_up_policy(&outcome->policies[policy], policy, results, count);
}

bool outcome_holds(const stress_outcome *outcome, const stress_settings *settings)
{
    return !outcome->failure[0] && outcome->runs == settings->runs &&
           outcome->policies[POLICY_KPICK].wrong == 0;
}
