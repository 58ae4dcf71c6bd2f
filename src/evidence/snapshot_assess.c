/* What a snapshot says: each impl's place and reason, the validity and the warnings. */
#include <stdio.h>
#include <stdlib.h>

#include "evidence/snapshot.h"
#include "support/text.h"

static bool has_state(const kpick_decision *made, kpick_impl_state state)
{
    for (size_t i = 0; i < made->impl_count; i++)
        if (((const snapshot *)made)->impls[i].evidence.state == state)
            return true;
    return false;
}

static const char *why_it_won(const kpick_decision *made)
{
    if (made->source == KPICK_SOURCE_FORCED)
        return "it is forced";
    if (made->source == KPICK_SOURCE_ONLY_CANDIDATE)
        return "no other impl can serve this shape";
    if (made->source == KPICK_SOURCE_DEFAULT)
        return has_state(made, KPICK_STATE_UNCHECKED)
                   ? "no rival can be checked, and so none may run"
                   : "it is the default, and no race may run yet";
    if (made->source == KPICK_SOURCE_PREDICTED)
        return "it is predicted to be the fastest, and no race may run";
    if (has_state(made, KPICK_STATE_UNTRIED))
        return "it beat or tied every impl that was not predicted to be slower";
    if (made->verdict == KPICK_TIE)
        return made->below_floor ? "no other impl can be shown faster"
                                 : "no other impl is more than about 2% faster";
    return made->verdict == KPICK_CLEAR ? "it beat every other impl"
                                        : "it had the best estimate when the race ended";
}

static void explain(impl_entry *entry, const kpick_decision *made)
{
    static const char *const reasons[] = {
        [KPICK_STATE_UNTRIED] = "it has not raced",
        [KPICK_STATE_RACING] = "its race is not over",
        [KPICK_STATE_SLOWER] = "it is slower than the winner",
        [KPICK_STATE_TIED] = "it is within about 2% of the winner",
        [KPICK_STATE_UNRESOLVED] = "the race ended before it was shown slower or tied",
        [KPICK_STATE_DECLINED] = "it kept declining its trials",
        [KPICK_STATE_FAILED] = "it failed",
        [KPICK_STATE_UNSUPPORTED] = "it does not support this shape",
        [KPICK_STATE_REJECTED] = "it does not match the reference",
        [KPICK_STATE_UNCHECKED] = "it has not been checked against the reference",
    };
    const kpick_impl_evidence *seen = &entry->evidence;
    bool overruled = made->source == KPICK_SOURCE_FORCED &&
                     (seen->state == KPICK_STATE_UNTRIED || seen->state == KPICK_STATE_UNRESOLVED);
    const char *reason = seen->state == KPICK_STATE_WINNER ? why_it_won(made)
                         : overruled                       ? "another impl is forced"
                                                           : reasons[seen->state];
    bool both_measured = seen->estimate_ns > 0 && made->estimate_ns > 0;
    if (*entry->why && seen->state != KPICK_STATE_WINNER)
        snprintf(entry->reason, sizeof entry->reason, "%s: %s", reason, entry->why);
    else if (seen->state == KPICK_STATE_UNTRIED && seen->predicted_ns > 0 && !overruled)
        snprintf(entry->reason, sizeof entry->reason, "%s, and is predicted to %s %s", reason,
                 seen->name == made->prediction ? "be the fastest, at" : "take",
                 duration_text(seen->predicted_ns).text);
    else if (seen->state == KPICK_STATE_WINNER && made->below_floor)
        snprintf(entry->reason, sizeof entry->reason,
                 "%s, but it and a rival are below the floor of %s, too short to rank", reason,
                 duration_text(made->floor_ns).text);
    else if (seen->state == KPICK_STATE_FAILED)
        snprintf(entry->reason, sizeof entry->reason, "%s with code %d", reason,
                 seen->failure_code);
    else if (seen->state == KPICK_STATE_SLOWER && made->source == KPICK_SOURCE_FORCED)
        snprintf(entry->reason, sizeof entry->reason, "it lost its race, and another is forced");
    else if (seen->state == KPICK_STATE_SLOWER && both_measured)
        snprintf(entry->reason, sizeof entry->reason, "%s: %s against %s", reason,
                 duration_text(seen->estimate_ns).text, duration_text(made->estimate_ns).text);
    else
        snprintf(entry->reason, sizeof entry->reason, "%s", reason);
}

static int compare_order(const void *a, const void *b)
{
    uint64_t first = ((const impl_entry *)a)->order, second = ((const impl_entry *)b)->order;
    return (first > second) - (first < second);
}

static void rank_impls(snapshot *copy)
{
    qsort(copy->impls, copy->decision.impl_count, sizeof *copy->impls, compare_order);
    for (size_t i = 0; i < copy->decision.impl_count; i++) {
        explain(&copy->impls[i], &copy->decision);
        copy->impls[i].evidence.reason = copy->impls[i].reason;
    }
}

static void point_entrants_at_places(snapshot *copy)
{
    for (uint32_t i = 0; i < copy->story->rules.entrants; i++)
        copy->story->entrants[i].impl =
            (uint32_t)(snapshot_entry(copy, copy->story->entrants[i].impl) - copy->impls);
}

static void assess_samples(snapshot *copy)
{
    const race_story *story = copy->story;
    uint32_t winner = RACE_NOBODY;
    for (uint32_t i = 0; copy->decision.winner && i < story->rules.entrants; i++)
        if (story->entrants[i].impl == 0)
            winner = i;
    assessment_add_samples(&copy->assessed, story_rows(story), story->row_count, winner);
}

void snapshot_assess(snapshot *copy, const kpick_case *which, double scale)
{
    kpick_decision *made = &copy->decision;
    rank_impls(copy);
    copy->flops = which->flops;
    copy->bytes = which->bytes;
    copy->calls = which->calls;
    made->shape_estimate_ns = made->estimate_ns / scale;
    if (copy->story) {
        point_entrants_at_places(copy);
        assess_samples(copy);
    }
    if (made->estimate_ns > 0 && (which->flops > 0 || which->bytes > 0)) {
        const kpick_device_info *device = kpick_device_describe(which->op->device);
        assessment_add_work(&copy->assessed, which->flops, which->bytes, made->shape_estimate_ns,
                            ceiling_for(device, which->bytes));
    }
    assessment_warn(&copy->assessed);
    if (made->winner && !made->prediction)
        assessment_warn_of_decision(&copy->assessed, made);
}
