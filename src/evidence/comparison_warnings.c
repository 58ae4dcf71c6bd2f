#include <math.h>
#include <stdio.h>

#include "evidence/comparison.h"
#include "measure/validity.h"

/* A race has made the real first calls. */
static void take_first_calls(const call *work, const char *const names[2], kpick_comparison *result)
{
    kpick_decision *raced;
    if (kpick_decision_get(work->op, work->shape, &raced) != KPICK_OK)
        return;
    const kpick_impl_evidence *each;
    for (size_t i = 0; (each = kpick_decision_impl(raced, i)); i++) {
        bool has_run = each->trials > 0 || each->first_call_ns > 0;
        if (has_run && strcmp(each->name, names[0]) == 0)
            result->a_first_ns = each->first_call_ns;
        if (has_run && strcmp(each->name, names[1]) == 0)
            result->b_first_ns = each->first_call_ns;
    }
    kpick_decision_destroy(raced);
}

void comparison_warn(const call *work, const char *const names[2], const kpick_claim *claim,
                     monitor *conditions, kpick_comparison *result)
{
    race_conditions seen = monitor_finish(conditions);
    take_first_calls(work, names, result);
    assessment assessed;
    assessment_start(&assessed, &seen);
    if (result->stall_evidence)
        assessed.validity.disturbed_share = result->disturbed;
    if (claim->flops + claim->bytes > 0 && result->ratio > 0)
        assessment_add_work(
            &assessed, claim->flops, claim->bytes, fmin(result->a_ns, result->b_ns),
            ceiling_for(kpick_device_describe(kpick_op_device(work->op)), claim->bytes));
    assessment_warn(&assessed);
    assessment_warn_of_first_call(&assessed, "A's", result->a_first_ns, result->a_ns);
    assessment_warn_of_first_call(&assessed, "B's", result->b_first_ns, result->b_ns);
    for (size_t i = 0; i < assessed.warning_count; i++) {
        if (claim->warn)
            claim->warn(&assessed.warnings[i], claim->user);
        /* A test that reads only the answer must not pass on work that was skipped. */
        if (strcmp(assessed.warnings[i].kind, "throughput") == 0 && result->answer == KPICK_HOLDS) {
            result->answer = KPICK_INCONCLUSIVE;
            snprintf(result->summary, sizeof result->summary,
                     "inconclusive: the times meet the claim, but this device cannot do the stated "
                     "work that fast; check the impls and the op's cost");
        }
    }
}
