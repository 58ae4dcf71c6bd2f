/* Which decision is in force for a shape, and pointing its plans at the winner. */
#include "dispatch/lineup.h"
#include "dispatch/serve_only.h"
#include "dispatch/watched.h"

/* A provisional verdict races again after 256, 2,048 and 16,384 calls, and then stays. */
enum { MAX_RETRIES = 3, CALLS_TO_FIRST_RETRY = 256, BACK_OFF_BITS = 3 };

static candidate *candidate_of(const shape_record *record, const impl *wanted)
{
    candidate *each = wanted ? record->candidates : NULL;
    while (each && each->impl != wanted)
        each = each->next;
    return each;
}

static bool is_usable(const candidate *who)
{
    return who && who->state != KPICK_STATE_FAILED;
}

static candidate *first_usable(candidate *from)
{
    while (from && !is_usable(from))
        from = from->next;
    return from;
}

candidate *record_fallback(const shape_record *record)
{
    if (is_usable(record->earlier_winner))
        return record->earlier_winner;
    candidate *declared = candidate_of(record, record->op->declared_default);
    return is_usable(declared) ? declared : first_usable(record->candidates);
}

shape_decision record_decision(const shape_record *record)
{
    const kpick_op *op = record->op;
    if (op->forced) {
        candidate *forced = candidate_of(record, op->forced);
        return forced ? (shape_decision){forced, KPICK_CLEAR, KPICK_SOURCE_FORCED}
                      : (shape_decision){0};
    }
    candidate *first = first_usable(record->candidates);
    if (first && !first_usable(first->next))
        return (shape_decision){first, KPICK_CLEAR, KPICK_SOURCE_ONLY_CANDIDATE};
    if (record->measured.winner || !first || !op->context->frozen)
        return record->measured;
    return (shape_decision){record_fallback(record), KPICK_PROVISIONAL, KPICK_SOURCE_DEFAULT};
}

bool record_can_serve(const shape_record *record)
{
    const impl *forced = record->op->forced;
    return (forced ? candidate_of(record, forced) : first_usable(record->candidates)) != NULL;
}

static bool can_race_again(const shape_record *record, shape_decision now)
{
    return (now.source == KPICK_SOURCE_RACED || now.source == KPICK_SOURCE_CACHED) &&
           !record->op->context->frozen;
}

bool record_wants_race(const shape_record *record)
{
    shape_decision now = record_decision(record);
    return now.winner ? record->rerace_due && can_race_again(record, now)
                      : record_can_serve(record);
}

bool record_will_retry(const shape_record *record)
{
    return record->measured.verdict == KPICK_PROVISIONAL && record->retries < MAX_RETRIES &&
           !record->op->policy.active_trials;
}

void record_arm_triggers(shape_record *record, uint64_t now_ns)
{
    const kpick_policy *policy = &record->op->policy;
    uint64_t calls = policy->rerace_after_calls;
    if (calls == 0 || calls > INT64_MAX)
        calls = INT64_MAX;
    uint64_t to_retry = (uint64_t)CALLS_TO_FIRST_RETRY << (BACK_OFF_BITS * record->retries);
    if (record_will_retry(record) && to_retry < calls)
        calls = to_retry;
    record->calls_left = (int64_t)calls;

    uint64_t at_ns = now_ns + policy->rerace_after_ns;
    record->rerace_at_ns = policy->rerace_after_ns && at_ns > now_ns ? at_ns : 0;
    record->rerace_due = false;
    if (record->measured.winner)
        watched_restart(record->measured.winner);
}

void record_cancel_race(shape_record *record)
{
    lineup_destroy(record->live);
    record->live = NULL;
    record->opening++;
}

void record_forget(shape_record *record)
{
    record_cancel_race(record);
    record->measured = (shape_decision){0};
    record->rerace_due = false;
    record->retries = 0;
    for (candidate *each = record->candidates; each; each = each->next)
        if (is_usable(each))
            each->state = KPICK_STATE_UNTRIED;
}

void record_decide(shape_record *record, shape_decision made, uint64_t now_ns)
{
    record_cancel_race(record);
    record->measured = made;
    record->earlier_winner = made.winner;
    if (made.verdict != KPICK_PROVISIONAL)
        record->retries = 0;
    record_arm_triggers(record, now_ns);
    record_publish(record);
}

void record_publish(shape_record *record)
{
    const kpick_op *op = record->op;
    shape_decision now = record_decision(record);

    serve_only_set(record, now.winner ? now.winner : op->forced ? NULL : record_fallback(record));

    bool open_to_change = can_race_again(record, now);
    const route *to_winner = NULL;
    if (now.winner && !(open_to_change && record->rerace_due))
        to_winner = open_to_change ? watched_route(now.winner) : &now.winner->direct;
    if (to_winner && to_winner == &now.winner->direct) {
        if (!record->beside_plan->runner)
            *record->beside_plan = *to_winner;
        if (record->beside_plan->runner == now.winner)
            to_winner = record->beside_plan;
    }
    bool has_trigger = open_to_change && (op->policy.rerace_after_calls ||
                                          op->policy.rerace_after_ns || record_will_retry(record));
    record->has_trigger = has_trigger;
    record->locked_in = to_winner;
    bool runs_unchecked = to_winner && !has_trigger && !op->device;
    record->plan->ready = runs_unchecked ? &to_winner->target : &record->entry.target;
}

void candidate_set_preference(candidate *who, double cost)
{
    uint64_t tier = who->state == KPICK_STATE_WINNER     ? 0
                    : who->state == KPICK_STATE_FAILED   ? 4
                    : who->state == KPICK_STATE_DECLINED ? 3
                    : cost > 0                           ? 1
                                                         : 2;
    /* The bits of positive floats sort as the floats do. */
    float rounded = cost > 0 ? (float)cost : 0;
    uint32_t cost_bits;
    memcpy(&cost_bits, &rounded, sizeof cost_bits);
    uint64_t not_default = !(who->impl->desc.flags & KPICK_IMPL_DEFAULT);
    who->preference = tier << 56 | (uint64_t)cost_bits << 24 | not_default << 23 | who->impl->index;
}
