/* Which decision is in force for a shape, and pointing its plans at the winner. */
#include "dispatch/binding.h"
#include "dispatch/bucket.h"
#include "dispatch/lineup.h"
#include "dispatch/neighbours.h"
#include "dispatch/watched.h"

/* A provisional verdict races again after 256, 2,048 and 16,384 calls, and then stays. */
enum { MAX_RETRIES = 3, CALLS_TO_FIRST_RETRY = 256, BACK_OFF_BITS = 3 };

candidate *record_candidate_for(const shape_record *record, const impl *wanted)
{
    candidate *each = wanted ? record->candidates : NULL;
    while (each && each->impl != wanted)
        each = each->next;
    return each;
}

static candidate *first_usable(candidate *from)
{
    while (from && !candidate_is_usable(from))
        from = from->next;
    return from;
}

candidate *record_fallback(const shape_record *record)
{
    if (candidate_is_usable(record->earlier_winner))
        return record->earlier_winner;
    if (candidate_is_usable(record->best_guess))
        return record->best_guess;
    candidate *declared = record_candidate_for(record, record->op->declared_default);
    return candidate_is_usable(declared) ? declared : first_usable(record->candidates);
}

bool record_has_unchecked(const shape_record *record)
{
    for (const candidate *each = record->op->check ? record->candidates : NULL; each;
         each = each->next)
        if (each->state == KPICK_STATE_UNCHECKED)
            return true;
    return false;
}

shape_decision record_decision(const shape_record *record)
{
    const kpick_op *op = record->op;
    if (op->is_collective && !record->is_agreed)
        return (shape_decision){0};
    if (op->forced) {
        candidate *forced = record_candidate_for(record, op->forced);
        return forced ? (shape_decision){forced, KPICK_CLEAR, KPICK_SOURCE_FORCED}
                      : (shape_decision){0};
    }
    candidate *first = first_usable(record->candidates);
    if (first && !first_usable(first->next))
        return record_has_unchecked(record)
                   ? (shape_decision){first, KPICK_PROVISIONAL, KPICK_SOURCE_DEFAULT}
                   : (shape_decision){first, KPICK_CLEAR, KPICK_SOURCE_ONLY_CANDIDATE};
    if (record->measured.winner || !first || !op->context->frozen)
        return record->measured;
    return (shape_decision){record_fallback(record), KPICK_PROVISIONAL, KPICK_SOURCE_DEFAULT};
}

candidate *record_server(const shape_record *record)
{
    candidate *winner = record_decision(record).winner;
    return winner || record->op->forced ? winner : record_fallback(record);
}

bool record_can_serve(const shape_record *record)
{
    const impl *forced = record->op->forced;
    return (forced ? record_candidate_for(record, forced) : first_usable(record->candidates)) !=
           NULL;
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
        if (candidate_is_usable(each))
            each->state = KPICK_STATE_UNTRIED;
}

void record_decide(shape_record *record, shape_decision made, uint64_t now_ns)
{
    record_cancel_race(record);
    if (!record->earlier_winner)
        neighbours_add(record);
    record->measured = made;
    record->earlier_winner = made.winner;
    if (made.verdict != KPICK_PROVISIONAL)
        record->retries = 0;
    record_arm_triggers(record, now_ns);
    record_publish(record);
}

/* A server that is not prepared yet leaves the last one in place. */
static candidate *choose_server(const shape_record *record)
{
    candidate *server = record_server(record), *last = record->server;
    return !server || server->is_prepared ? server : candidate_is_usable(last) ? last : NULL;
}

void record_publish(shape_record *record)
{
    const kpick_policy *policy = &record->op->policy;
    shape_decision now = record_decision(record);
    bool open_to_change = can_race_again(record, now);
    const route *to_winner = NULL;
    if (now.winner && now.winner->is_prepared && !(open_to_change && record->rerace_due))
        to_winner = open_to_change ? watched_route(now.winner) : &now.winner->direct;
    bool has_trigger = open_to_change && (policy->rerace_after_calls || policy->rerace_after_ns ||
                                          record_will_retry(record));
    record->has_trigger = has_trigger;
    record->locked_in = to_winner;

    const route *plain_route = has_trigger ? NULL : to_winner;
    candidate *server = choose_server(record);
    if (record->bindings_are_current && record->plain_route == plain_route &&
        record->server == server)
        return;
    record->plain_route = plain_route;
    record->server = server;
    record->bindings_are_current = true;
    for (binding *each = record->bucket->bindings; each; each = each->next_in_bucket)
        if (each->record == record)
            binding_publish(each);
}
